use super::platform::{OPEN_FOLDER, is_our_user, kind_of};
use super::{Stat, nanoseconds};
use rustix::fs::{self, AtFlags, Dir, Mode};
use rustix::io::Errno;
use std::ffi::CStr;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};

const FROZEN: u32 = libc::UF_IMMUTABLE | libc::UF_APPEND | libc::SF_IMMUTABLE | libc::SF_APPEND;
const SF_DATALESS: u32 = 0x4000_0000;

pub fn open_on_same_mount(parent: BorrowedFd, name: &[u8]) -> io::Result<OwnedFd> {
    let child = fs::openat(parent, name, OPEN_FOLDER, Mode::empty())?;
    // Each mount has a mount point of its own, even where two of them show the same device.
    let same_mount = fs::fstatfs(&child)?.f_mntonname == fs::fstatfs(parent)?.f_mntonname;
    if same_mount { Ok(child) } else { Err(Errno::XDEV.into()) }
}

/// An empty name means the folder itself.
pub fn stat(folder: BorrowedFd, name: &CStr) -> io::Result<Stat> {
    let raw = if name.is_empty() {
        fs::fstat(folder)
    } else {
        fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)
    }?;
    Ok(Stat {
        kind: kind_of(raw.st_mode),
        permissions: raw.st_mode & 0o7777,
        ours: is_our_user(raw.st_uid),
        frozen: raw.st_flags & FROZEN != 0,
        in_cloud: raw.st_flags & SF_DATALESS != 0,
        // Only opening a folder shows this here.
        mount_root: false,
        junction: false,
        links: raw.st_nlink.into(),
        device: raw.st_dev.cast_unsigned().into(),
        inode: raw.st_ino,
        size: raw.st_size.cast_unsigned(),
        allocated: raw.st_blocks.cast_unsigned() * 512,
        modified_ns: nanoseconds(raw.st_mtime, raw.st_mtime_nsec),
        changed_ns: nanoseconds(raw.st_ctime, raw.st_ctime_nsec),
    })
}

pub fn each_name(folder: BorrowedFd, mut visit: impl FnMut(&CStr) -> io::Result<()>) -> io::Result<()> {
    Dir::read_from(folder)?.try_for_each(|entry| visit(entry?.file_name()))
}
