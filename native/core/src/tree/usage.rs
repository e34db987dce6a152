use super::blocks::{Extent, Layout};
use super::handle::{Kind, Stat};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    pub apparent: u64,
    pub allocated: u64,
    /// What a removal frees: the allocated bytes, less files that have a hard link elsewhere, and shared blocks.
    pub exclusive: u64,
}

/// What it frees to remove several parts together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Freed {
    pub bytes: Bytes,
    pub inodes: u64,
}

/// Disk use that can be added up without counting a hard-linked file or a shared block twice.
#[derive(Debug, Default)]
pub struct Usage {
    plain: Freed,
    entangled: Vec<Entangled>,
    /// Its shared blocks came from a place that is not measured, such as a package store.
    pub is_cloned_from_elsewhere: bool,
}

/// One name of a file that has other names, or shared blocks.
#[derive(Debug)]
struct Entangled {
    identity: (u64, u64),
    links: u32,
    bytes: Bytes,
    shared: Box<[Extent]>,
}

/// The plain bytes and inodes, and each entangled file's identity, links, bytes and shared blocks.
type Packed = ([u64; 3], u64, Vec<((u64, u64), u32, [u64; 3], Vec<[u64; 2]>)>);

impl Usage {
    /// Room that is gained with no file removed.
    pub fn gained(bytes: u64) -> Self {
        let bytes = Bytes { apparent: bytes, allocated: bytes, exclusive: bytes };
        Self { plain: Freed { bytes, inodes: 0 }, ..Self::default() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sizes = |bytes: Bytes| [bytes.apparent, bytes.allocated, bytes.exclusive];
        let files = self.entangled.iter().map(|file| {
            let shared = file.shared.iter().map(|extent| [extent.address, extent.bytes]).collect();
            (file.identity, file.links, sizes(file.bytes), shared)
        });
        let packed: Packed = (sizes(self.plain.bytes), self.plain.inodes, files.collect());
        borsh::to_vec(&packed).unwrap_or_default()
    }

    pub fn from_bytes(packed: &[u8]) -> Option<Self> {
        let sizes = |[apparent, allocated, exclusive]: [u64; 3]| Bytes { apparent, allocated, exclusive };
        let (bytes, inodes, files): Packed = borsh::from_slice(packed).ok()?;
        let entangled = files.into_iter().map(|(identity, links, bytes, shared)| {
            let shared = shared.into_iter().map(|[address, bytes]| Extent { address, bytes }).collect();
            Entangled { identity, links, bytes: sizes(bytes), shared }
        });
        Some(Self {
            plain: Freed { bytes: sizes(bytes), inodes },
            entangled: entangled.collect(),
            ..Self::default()
        })
    }

    #[inline]
    pub(super) fn add(&mut self, stat: &Stat, layout: Option<&Layout>) {
        let Stat { device, inode, size, allocated, .. } = *stat;
        let exclusive = layout.map_or(allocated, |layout| layout.private_bytes);
        let bytes = Bytes { apparent: size, allocated, exclusive };
        let links = if stat.kind == Kind::Folder { 1 } else { stat.links };
        let shared = layout.map_or(&[][..], |layout| &layout.shared);
        if links > 1 || !shared.is_empty() {
            self.entangled.push(Entangled { identity: (device, inode), links, bytes, shared: shared.into() });
        } else {
            self.plain.bytes.add(bytes);
            self.plain.inodes += 1;
        }
    }

    /// The parts must not overlap. No shared block counts as freed.
    pub fn total(parts: &[&Self]) -> Bytes {
        Self::freed(parts, &Holders::default()).bytes
    }

    /// The parts must not overlap. A shared block counts as freed if all its holders are among them.
    pub fn freed(parts: &[&Self], holders: &Holders) -> Freed {
        let mut total = Freed::default();
        for part in parts {
            total.bytes.add(part.plain.bytes);
            total.inodes += part.plain.inodes;
        }
        let mut released: HashMap<(u64, Extent), u32> = HashMap::new();
        for (file, names) in files_of(parts) {
            if names < file.links as usize {
                total.bytes.add(Bytes { exclusive: 0, ..file.bytes });
                continue;
            }
            total.bytes.add(file.bytes);
            total.inodes += 1;
            for key in file.shared.iter().map(|&extent| (file.identity.0, extent)) {
                let Some(&all) = holders.0.get(&key) else { continue };
                let count = released.entry(key).or_default();
                *count += 1;
                total.bytes.exclusive += if *count == all { key.1.bytes } else { 0 };
            }
        }
        total
    }

    /// With every name of a hard-linked file counted in full.
    pub fn by_name(&self) -> Bytes {
        let mut total = self.plain.bytes;
        for file in &self.entangled {
            total.add(Bytes { exclusive: 0, ..file.bytes });
        }
        total
    }
}

/// How many of the measured files hold each shared block. The system says only that a block is shared, so one
/// that was seen in a single file has a holder elsewhere, and is left out.
#[derive(Debug, Default)]
pub struct Holders(HashMap<(u64, Extent), u32>);

impl Holders {
    pub fn among(measured: &[&Usage]) -> Self {
        let mut counts: HashMap<(u64, Extent), u32> = HashMap::new();
        for (file, _) in files_of(measured) {
            for &extent in &file.shared {
                *counts.entry((file.identity.0, extent)).or_default() += 1;
            }
        }
        counts.retain(|_, count| *count > 1);
        let clones = measured.iter().filter(|part| part.is_cloned_from_elsewhere);
        for file in clones.flat_map(|part| &part.entangled) {
            for &extent in &file.shared {
                counts.remove(&(file.identity.0, extent));
            }
        }
        Self(counts)
    }
}

/// Each file once, with the number of its names that the parts hold.
fn files_of<'a>(parts: &[&'a Usage]) -> Vec<(&'a Entangled, usize)> {
    let mut names: Vec<_> = parts.iter().flat_map(|part| &part.entangled).collect();
    names.sort_unstable_by_key(|file| file.identity);
    names.chunk_by(|left, right| left.identity == right.identity).map(|same| (same[0], same.len())).collect()
}

impl Bytes {
    fn add(&mut self, other: Self) {
        self.apparent = self.apparent.saturating_add(other.apparent);
        self.allocated += other.allocated;
        self.exclusive += other.exclusive;
    }
}
