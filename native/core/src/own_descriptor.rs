//! A scan of our own process must not count the addon's descriptors as use.

use rustix::fs::OFlags;

/// Open flags for every read-only descriptor that the addon holds on a user's files. Synchronous writes mean
/// nothing on a read-only descriptor, so that flag serves as a mark which no table has to remember.
pub const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(MARK);

const MARK: OFlags = OFlags::from_bits_retain(libc::O_DSYNC.cast_unsigned());

/// Whether a descriptor with these status flags (from `F_GETFL`) was opened with [`READ`].
pub fn is_marked(flags: OFlags) -> bool {
    flags.contains(MARK) && !flags.intersects(OFlags::WRONLY | OFlags::RDWR)
}
