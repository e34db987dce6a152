use super::{Device, device, lines, number, split_once};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mount {
    pub id: u64,
    pub parent: u64,
    pub device: Device,
    /// Which folder of its filesystem is mounted.
    pub root: Vec<u8>,
    pub point: Vec<u8>,
    pub filesystem: Vec<u8>,
    /// The superblock's, still escaped.
    pub options: Vec<u8>,
}

pub fn parse(text: &[u8]) -> Option<Vec<Mount>> {
    lines(text).map(Mount::parse).collect()
}

impl Mount {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.split(|&byte| byte == b' ');
        Some(Self {
            id: number(fields.next()?, 10)?,
            parent: number(fields.next()?, 10)?,
            device: device(fields.next()?, 10)?,
            root: unescape(fields.next()?),
            point: unescape(fields.next()?),
            filesystem: fields.find(|field| field == b"-").and_then(|_| fields.next())?.to_vec(),
            options: fields.nth(1)?.to_vec(),
        })
    }

    pub fn options(&self) -> impl Iterator<Item = (&[u8], Vec<u8>)> {
        let pairs = self.options.split(|&byte| byte == b',').filter_map(|option| split_once(option, b'='));
        pairs.map(|(name, value)| (name, unescape(value)))
    }

    /// Whether another machine or a process answers for it.
    pub fn has_server(&self) -> bool {
        const FAMILIES: [&[u8]; 9] =
            [b"nfs", b"cifs", b"smb", b"fuse", b"autofs", b"9p", b"ceph", b"afs", b"lustre"];
        FAMILIES.iter().any(|family| self.filesystem.starts_with(family))
    }

    /// The folders that an overlay is made of, as whoever mounted it spelled them.
    pub fn layers(&self) -> Vec<Vec<u8>> {
        if self.filesystem != b"overlay" {
            return Vec::new();
        }
        let layers = self.options().flat_map(|(name, value)| match name {
            b"lowerdir" => split_layers(&value, Some(b':')),
            b"upperdir" | b"workdir" => split_layers(&value, None),
            b"lowerdir+" | b"datadir+" => vec![value],
            _ => Vec::new(),
        });
        layers.filter(|layer| layer.starts_with(b"/")).collect()
    }
}

/// Overlayfs has escapes of its own below the kernel's: a backslash protects the next byte.
fn split_layers(value: &[u8], separator: Option<u8>) -> Vec<Vec<u8>> {
    let (mut layers, mut layer) = (Vec::new(), Vec::new());
    let mut bytes = value.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => layer.extend(bytes.next()),
            _ if Some(byte) == separator => layers.push(std::mem::take(&mut layer)),
            _ => layer.push(byte),
        }
    }
    layers.push(layer);
    layers
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        let escaped = rest.get(..3).filter(|_| *first == b'\\').and_then(|digits| number::<u8>(digits, 8));
        plain.push(escaped.unwrap_or(*first));
        text = if escaped.is_some() { &rest[3..] } else { rest };
    }
    plain
}
