mod entry;
mod owner;

use super::Stat;
use entry::Entry;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_LIST_DIRECTORY, FILE_READ_DATA, FILE_TRAVERSE, FILE_WRITE_ATTRIBUTES,
};

const OPEN_FOLDER: u32 = FILE_LIST_DIRECTORY | FILE_TRAVERSE;
/// Virus scanners and indexers hold a file for a moment after it is touched.
const SHARING_PAUSES_MS: [u64; 5] = [1, 5, 25, 100, 400];

#[derive(Debug)]
pub struct Handle {
    entry: Entry,
    /// Only for reading a link's text. Nothing is changed by path.
    path: PathBuf,
}

impl Handle {
    /// Links are followed on the way to the folder, but not at its own name.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::if_folder(Entry::open(path, OPEN_FOLDER)?, path.to_owned())
    }

    pub fn open_folder(&self, name: &[u8]) -> io::Result<Self> {
        Self::if_folder(self.entry.open_child(name, OPEN_FOLDER)?, self.path_of(name))
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<File> {
        Ok(self.entry.open_child(name, FILE_READ_DATA)?.into())
    }

    pub fn stat_self(&self) -> io::Result<Stat> {
        self.entry.stat()
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        let mut stat = self.entry.open_child(name, 0)?.stat()?;
        // A mounted volume is a junction to the volume's own name.
        stat.mount_root = stat.junction && self.read_link(name)?.starts_with(b"Volume{");
        Ok(stat)
    }

    /// Each entry is opened, since a folder's own listing has stale times and no count of hard links.
    pub fn list(&self, mut visit: impl FnMut(&[u8], Stat) -> io::Result<()>) -> io::Result<()> {
        for name in self.entry.names()? {
            match self.stat(name.as_bytes()).and_then(|stat| visit(name.as_bytes(), stat)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        let target = std::fs::read_link(self.path_of(name))?.to_string_lossy().replace('\\', "/");
        Ok(target.replace("//?/UNC/", "//").trim_start_matches("//?/").into())
    }

    /// A link or junction is opened itself, so what it leads to is never touched.
    pub fn remove_file(&self, name: &[u8]) -> io::Result<()> {
        self.remove(name, false)
    }

    pub fn remove_folder(&self, name: &[u8]) -> io::Result<()> {
        self.remove(name, true)
    }

    /// Whether a folder's name goes at once, though another thread still has the folder open.
    pub fn removes_open_folders(&self) -> bool {
        self.entry.has_posix_delete()
    }

    #[expect(
        clippy::unused_self,
        clippy::unnecessary_wraps,
        reason = "a read-only folder restricts nothing here"
    )]
    pub fn make_writable(&self, _stat: &Stat) -> io::Result<()> {
        Ok(())
    }

    /// One call deletes files and folders alike, so we must see that the other kind has not taken the name.
    fn remove(&self, name: &[u8], is_folder: bool) -> io::Result<()> {
        // The right to delete can come without the right to change attributes, which is seldom needed.
        let open = |access| self.entry.open_child(name, access);
        let remove = || {
            let entry = open(DELETE | FILE_WRITE_ATTRIBUTES).or_else(|_| open(DELETE))?;
            match (entry.is_folder()?, is_folder) {
                (false, true) => Err(io::ErrorKind::NotADirectory.into()),
                (true, false) => Err(io::ErrorKind::IsADirectory.into()),
                _ => entry.delete(),
            }
        };
        for pause_ms in SHARING_PAUSES_MS {
            match remove() {
                Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed()) => {
                    std::thread::sleep(Duration::from_millis(pause_ms));
                }
                outcome => return outcome,
            }
        }
        remove()
    }

    fn if_folder(entry: Entry, path: PathBuf) -> io::Result<Self> {
        if entry.is_folder()? { Ok(Self { entry, path }) } else { Err(io::ErrorKind::NotADirectory.into()) }
    }

    fn path_of(&self, name: &[u8]) -> PathBuf {
        self.path.join(crate::path_bytes::to_path(name))
    }
}

pub fn descriptor_limit() -> u64 {
    u64::MAX
}
