use super::handle::{Kind, Stat};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    pub apparent: u64,
    pub allocated: u64,
    /// What a removal frees: the allocated bytes, less files that have a hard link elsewhere.
    pub exclusive: u64,
}

/// Disk use that can be added up without counting a hard-linked file twice.
#[derive(Debug, Default)]
pub struct Usage {
    unshared: Bytes,
    shared: Vec<SharedFile>,
}

#[derive(Clone, Copy, Debug)]
struct SharedFile {
    identity: (u64, u64),
    links: u32,
    size: u64,
    allocated: u64,
}

impl Usage {
    pub(super) fn add(&mut self, stat: &Stat) {
        if stat.links > 1 && stat.kind != Kind::Folder {
            let Stat { device, inode, links, size, allocated, .. } = *stat;
            self.shared.push(SharedFile { identity: (device, inode), links, size, allocated });
        } else {
            self.unshared.add(stat.size, stat.allocated, true);
        }
    }

    /// The parts must not overlap.
    pub fn total<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Bytes {
        let mut total = Bytes::default();
        let mut shared: Vec<&SharedFile> = Vec::new();
        for part in parts {
            total.add(part.unshared.apparent, part.unshared.allocated, true);
            shared.extend(&part.shared);
        }
        shared.sort_unstable_by_key(|file| file.identity);
        for names in shared.chunk_by(|left, right| left.identity == right.identity) {
            total.add(names[0].size, names[0].allocated, names.len() >= names[0].links as usize);
        }
        total
    }

    /// With every name of a hard-linked file counted in full.
    pub fn by_name(&self) -> Bytes {
        let mut total = self.unshared;
        for file in &self.shared {
            total.add(file.size, file.allocated, false);
        }
        total
    }
}

impl Bytes {
    fn add(&mut self, size: u64, allocated: u64, exclusive: bool) {
        self.apparent = self.apparent.saturating_add(size);
        self.allocated += allocated;
        self.exclusive += if exclusive { allocated } else { 0 };
    }
}
