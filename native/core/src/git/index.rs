//! The index, as `git ls-files -z -v --stage` lists it. Records of untracked files in it are passed over.

use memchr::memchr;
use sha1::Digest;

const SHA1_HEX_LENGTH: usize = 40;

pub struct IndexEntry<'a> {
    pub path: &'a [u8],
    pub mode: &'a [u8],
    pub object_id: &'a [u8],
    pub may_be_absent: bool,
    is_conflict: bool,
}

impl IndexEntry<'_> {
    pub fn is_sha1(&self) -> bool {
        self.object_id.len() == SHA1_HEX_LENGTH
    }
}

pub fn entries(listing: &[u8]) -> impl Iterator<Item = IndexEntry<'_>> {
    listing.split(|&byte| byte == 0).filter_map(parse_record)
}

/// What `git write-tree` would call it, with nothing written. None if it is empty or has a conflict.
pub fn tree_id(listing: &[u8]) -> Option<String> {
    let all: Vec<_> = entries(listing).collect();
    if all.iter().any(|entry| entry.is_conflict) {
        return None;
    }
    let id = if all.first()?.is_sha1() {
        hash_trees::<sha1::Sha1>(&all)
    } else {
        hash_trees::<sha2::Sha256>(&all)
    };
    id.map(hex::encode)
}

/// The index is in the order in which trees list their entries, so each tree is whole once a path leaves it.
fn hash_trees<D: Digest>(all: &[IndexEntry]) -> Option<Vec<u8>> {
    let hash =
        |body: &[u8]| D::new_with_prefix(format!("tree {}\0", body.len())).chain_update(body).finalize();
    // The name and the entries so far of each folder on the way to the last path, the root first.
    let mut open: Vec<(&[u8], Vec<u8>)> = vec![(b"", Vec::new())];
    let close_below = |open: &mut Vec<(&[u8], Vec<u8>)>, depth: usize| {
        while open.len() > depth + 1 {
            let (name, body) = open.pop()?;
            open.last_mut()?.1.extend([b"40000 ", name, b"\0", &hash(&body)].concat());
        }
        Some(())
    };
    for entry in all {
        let mut folders: Vec<_> = entry.path.split(|&byte| byte == b'/').collect();
        let name = folders.pop()?;
        let shared = open[1..].iter().zip(&folders).take_while(|(open, folder)| open.0 == **folder).count();
        close_below(&mut open, shared)?;
        open.extend(folders[shared..].iter().map(|&folder| (folder, Vec::new())));
        open.last_mut()?
            .1
            .extend([entry.mode, b" ", name, b"\0", &hex::decode(entry.object_id).ok()?].concat());
    }
    close_below(&mut open, 0)?;
    Some(hash(&open[0].1).to_vec())
}

/// A record reads `TAG MODE OBJECT STAGE<tab>PATH`.
fn parse_record(record: &[u8]) -> Option<IndexEntry<'_>> {
    let (header, path) = record.split_at(memchr(b'\t', record)?);
    let mut fields = header.split(|&byte| byte == b' ');
    let (&tag, mode, object_id) = (fields.next()?.first()?, fields.next()?, fields.next()?);
    // Skip-worktree is `S`, assume-unchanged is lower case, and a submodule is a folder.
    let may_be_absent = tag == b'S' || tag.is_ascii_lowercase() || mode == b"160000";
    let is_conflict = fields.next() != Some(b"0");
    (tag != b'?').then_some(IndexEntry { path: &path[1..], mode, object_id, may_be_absent, is_conflict })
}
