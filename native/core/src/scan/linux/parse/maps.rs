use super::{Device, device, leading_words, number};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mapping<'a> {
    pub device: Device,
    pub inode: u64,
    /// Empty, a name in brackets, or a path.
    pub path: &'a [u8],
}

impl<'a> Mapping<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let ([_range, _access, _offset, numbers, inode], path) = leading_words(line)?;
        Some(Self { device: device(numbers, 16)?, inode: number(inode, 10)?, path: path.trim_ascii_start() })
    }

    /// The kernel writes a newline as `\012` and leaves a backslash alone, so such a path has two readings.
    pub fn path_with_newlines(&self) -> Option<Vec<u8>> {
        memchr::memchr(b'\\', self.path)?;
        let (mut path, mut start) = (Vec::new(), 0);
        for at in memchr::memmem::find_iter(self.path, br"\012") {
            path.extend_from_slice(&self.path[start..at]);
            path.push(b'\n');
            start = at + 4;
        }
        (start > 0).then(|| [&path, &self.path[start..]].concat())
    }
}
