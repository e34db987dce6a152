//! Places a reference whose path cannot be read, or cannot be trusted.

use super::facts::Facts;
use super::place::Place;
use super::procfs::{Failure, Folder, Read};
use crate::own_descriptor::READ;
use crate::scan::Budget;
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, openat};
use std::ffi::CString;

type Identity = (u64, u64);

/// The places among a folder and those above it.
pub fn climb(task: &Folder, link: &[u8], places: &[Place], budget: &Budget) -> Read<Vec<usize>> {
    let mut folder = openat(task, link, READ | OFlags::DIRECTORY, Mode::empty())?;
    let (mut found, mut last) = (Vec::new(), None);
    while budget.admits() {
        let facts = Facts::read(&folder, b"", AtFlags::EMPTY_PATH)?;
        if last.replace((facts.identity, facts.mount)) == Some((facts.identity, facts.mount)) {
            break;
        }
        found.extend((0..places.len()).filter(|&index| places[index].identity() == Some(facts.identity)));
        folder = open_folder(&folder, b"..")?;
    }
    Ok(found)
}

/// Walks a place in search of one file. It holds one descriptor at a time, since the tree is known to be deep.
pub fn search(place: &Place, wanted: Identity, budget: &Budget) -> Read<bool> {
    if !place.facts.is_ok_and(|facts| facts.is_folder()) || place.identity() == Some(wanted) {
        return Ok(place.identity() == Some(wanted));
    }
    let mut folder = open_folder(CWD, &place.path)?;
    let mut levels: Vec<(Identity, Vec<CString>)> = Vec::new();
    while budget.admits() {
        let Some(subfolders) = subfolders_unless_found(&folder, wanted)? else { return Ok(true) };
        levels.push((identity(&folder)?, subfolders));
        folder = loop {
            if let Some(name) = levels.last_mut().and_then(|(_, waiting)| waiting.pop()) {
                break open_folder(&folder, name.to_bytes())?;
            }
            levels.pop();
            let Some((parent, _)) = levels.last() else { return Ok(false) };
            folder = open_folder(&folder, b"..")?;
            if identity(&folder)? != *parent {
                return Err(Failure::Error);
            }
        };
    }
    Err(Failure::Truncated)
}

fn subfolders_unless_found(folder: &OwnedFd, wanted: Identity) -> Read<Option<Vec<CString>>> {
    let mut subfolders = Vec::new();
    for entry in Dir::new(open_folder(folder, b".")?)? {
        let entry = entry?;
        let name = entry.file_name().to_bytes();
        if name == b"." || name == b".." {
            continue;
        }
        // The inode number in a listing is not always that of `stat`, as on overlayfs.
        match Facts::read(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(facts) if facts.identity == wanted => return Ok(None),
            Ok(facts) if facts.kind == FileType::Directory => subfolders.push(entry.file_name().to_owned()),
            Ok(_) | Err(rustix::io::Errno::NOENT) => {}
            Err(errno) => return Err(errno.into()),
        }
    }
    Ok(Some(subfolders))
}

fn identity(folder: &OwnedFd) -> Read<Identity> {
    Ok(Facts::read(folder, b"", AtFlags::EMPTY_PATH)?.identity)
}

fn open_folder(parent: impl AsFd, name: &[u8]) -> Read<OwnedFd> {
    // Whatever goes wrong here is a fault of the search, and says nothing about the task.
    openat(parent, name, READ | OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())
        .map_err(|_| Failure::Error)
}
