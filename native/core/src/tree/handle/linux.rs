use super::platform::{OPEN_FOLDER, is_our_user, kind_of};
use super::{Stat, nanoseconds};
use rustix::fs::{self, AtFlags, Mode, RawDir, ResolveFlags, StatxAttributes, StatxFlags};
use rustix::io::Errno;
use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::LazyLock;

const STAY_INSIDE: ResolveFlags =
    ResolveFlags::BENEATH.union(ResolveFlags::NO_SYMLINKS).union(ResolveFlags::NO_XDEV);

/// Kernels before 5.6 say `ENOSYS`, and some sandboxes say `EPERM`.
static HAS_OPENAT2: LazyLock<bool> = LazyLock::new(|| {
    let probe = fs::openat2(fs::CWD, "/", OPEN_FOLDER, Mode::empty(), ResolveFlags::empty());
    !matches!(probe, Err(Errno::NOSYS | Errno::PERM))
});

pub fn open_on_same_mount(parent: BorrowedFd, name: &[u8]) -> io::Result<OwnedFd> {
    if *HAS_OPENAT2 {
        return Ok(fs::openat2(parent, name, OPEN_FOLDER, Mode::empty(), STAY_INSIDE)?);
    }
    let child = fs::openat(parent, name, OPEN_FOLDER, Mode::empty())?;
    // A bind mount can have its parent's device number, so only the mount id tells them apart.
    if mount_id(child.as_fd())? == mount_id(parent)? { Ok(child) } else { Err(Errno::XDEV.into()) }
}

/// An empty name means the folder itself.
pub fn stat(folder: BorrowedFd, name: &CStr) -> io::Result<Stat> {
    let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::NO_AUTOMOUNT | AtFlags::EMPTY_PATH;
    let raw = fs::statx(folder, name, flags, StatxFlags::BASIC_STATS)?;
    Ok(Stat {
        kind: kind_of(raw.stx_mode.into()),
        permissions: raw.stx_mode & 0o7777,
        ours: is_our_user(raw.stx_uid),
        frozen: raw.stx_attributes.intersects(StatxAttributes::IMMUTABLE | StatxAttributes::APPEND),
        mount_root: raw.stx_attributes.contains(StatxAttributes::MOUNT_ROOT),
        in_cloud: false,
        junction: false,
        links: raw.stx_nlink,
        device: fs::makedev(raw.stx_dev_major, raw.stx_dev_minor),
        inode: raw.stx_ino,
        size: raw.stx_size,
        allocated: raw.stx_blocks * 512,
        modified_ns: nanoseconds(raw.stx_mtime.tv_sec, raw.stx_mtime.tv_nsec.into()),
        changed_ns: nanoseconds(raw.stx_ctime.tv_sec, raw.stx_ctime.tv_nsec.into()),
    })
}

pub fn each_name(folder: BorrowedFd, mut visit: impl FnMut(&CStr) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(entry) = entries.next() {
        visit(entry?.file_name())?;
    }
    Ok(())
}

fn mount_id(descriptor: BorrowedFd) -> io::Result<u64> {
    let raw = fs::statx(descriptor, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID)?;
    if StatxFlags::from_bits_retain(raw.stx_mask).contains(StatxFlags::MNT_ID) {
        return Ok(raw.stx_mnt_id);
    }
    std::fs::read_to_string(format!("/proc/self/fdinfo/{}", descriptor.as_raw_fd()))
        .ok()
        .and_then(|text| text.lines().find_map(|line| line.strip_prefix("mnt_id:")?.trim().parse().ok()))
        .ok_or_else(|| io::Error::new(io::ErrorKind::Unsupported, "this system does not show its mounts"))
}
