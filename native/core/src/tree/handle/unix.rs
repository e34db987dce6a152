use super::{Kind, Stat, mounts};
use crate::own_descriptor;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::path::Arg;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::LazyLock;

pub(super) const OPEN_FOLDER: OFlags = own_descriptor::READ.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW);

#[derive(Debug)]
pub struct Handle(OwnedFd);

impl Handle {
    /// Links are followed on the way to the folder, but not at its own name.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, OPEN_FOLDER, Mode::empty())?))
    }

    /// Fails with `CrossesDevices` at a mount point.
    pub fn open_folder(&self, name: &[u8]) -> io::Result<Self> {
        mounts::open_on_same_mount(self.0.as_fd(), name).map(Self)
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<File> {
        // Without `NONBLOCK`, a FIFO that took the file's place would hang us.
        let flags = own_descriptor::READ | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        Ok(fs::openat(&self.0, name, flags, Mode::empty())?.into())
    }

    pub fn stat_self(&self) -> io::Result<Stat> {
        mounts::stat(self.0.as_fd(), c"")
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        name.into_with_c_str(|name| Ok(mounts::stat(self.0.as_fd(), name)))?
    }

    /// Visits each entry. A handle is listed at most once.
    pub fn list(&self, mut visit: impl FnMut(&[u8], Stat) -> io::Result<()>) -> io::Result<()> {
        mounts::each_name(self.0.as_fd(), |name| {
            if name == c"." || name == c".." {
                return Ok(());
            }
            match mounts::stat(self.0.as_fd(), name).and_then(|stat| visit(name.to_bytes(), stat)) {
                // It went away after it was listed.
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                outcome => outcome,
            }
        })
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.0, name, Vec::new())?.into_bytes())
    }

    /// Removes anything but a folder.
    pub fn remove_file(&self, name: &[u8]) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?)
    }

    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        match fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR) {
            // POSIX lets a system say either of these for a folder that is not empty.
            Err(Errno::EXIST) => Err(Errno::NOTEMPTY.into()),
            outcome => Ok(outcome?),
        }
    }

    /// Whether a folder's name goes at once, though another thread still has the folder open.
    #[expect(clippy::unused_self, reason = "on Windows it depends on the volume")]
    pub fn removes_open_folders(&self) -> bool {
        true
    }

    pub fn make_writable(&self, stat: &Stat) -> io::Result<()> {
        Ok(fs::fchmod(&self.0, Mode::from_raw_mode(fs::RawMode::from(stat.permissions)) | Mode::RWXU)?)
    }
}

impl AsFd for Handle {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

pub fn descriptor_limit() -> u64 {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX)
}

pub(super) fn kind_of(mode: fs::RawMode) -> Kind {
    match FileType::from_raw_mode(mode) {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Folder,
        FileType::Symlink => Kind::Link,
        _ => Kind::Special,
    }
}

pub(super) fn is_our_user(uid: u32) -> bool {
    static OUR_UID: LazyLock<u32> = LazyLock::new(|| rustix::process::geteuid().as_raw());
    uid == *OUR_UID
}
