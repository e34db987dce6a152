//! Reads below `/proc`, with every way to fail sorted into one of five.

use super::parse::number;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{CWD, Mode, OFlags, RawDir, openat, readlinkat_raw};
use rustix::io::{Errno, retry_on_intr};
use rustix::path::Arg;
use std::mem::MaybeUninit;

/// Far above the `maps` of a process at the kernel's usual limit of mappings.
const MAX_FILE_BYTES: usize = 1 << 30;
/// Descriptors of one table, or threads of one process.
const MAX_ENTRIES: usize = 1 << 22;
const PAGE_BYTES: usize = 4096;

pub type Read<T> = Result<T, Failure>;
pub type LinkBuffer = [MaybeUninit<u8>; PAGE_BYTES];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Gone,
    Denied,
    TooLong,
    Truncated,
    Error,
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::SRCH => Self::Gone,
            Errno::ACCESS | Errno::PERM => Self::Denied,
            Errno::NAMETOOLONG => Self::TooLong,
            _ => Self::Error,
        }
    }
}

impl Failure {
    pub fn outcome(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::Truncated => "truncated",
            Self::Gone | Self::TooLong | Self::Error => "error",
        }
    }
}

pub fn link_buffer() -> LinkBuffer {
    [MaybeUninit::uninit(); PAGE_BYTES]
}

/// An open folder. That of a task stays bound to it, even if its id is used again.
#[derive(Debug)]
pub struct Folder(OwnedFd);

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Folder {
    pub fn proc() -> Read<Self> {
        Self::open_in(CWD, "/proc")
    }

    pub fn folder(&self, name: impl Arg) -> Read<Self> {
        Self::open_in(self.as_fd(), name)
    }

    fn open_in(parent: BorrowedFd, name: impl Arg) -> Read<Self> {
        Ok(Self(openat(parent, name, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    pub fn file(&self, name: impl Arg) -> Read<OwnedFd> {
        Ok(openat(self, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?)
    }

    /// For a file of many records, which the kernel hands over a page at a time.
    pub fn read(&self, name: impl Arg) -> Read<Vec<u8>> {
        read_on(&self.file(name)?, Vec::new(), |_| false)
    }

    /// For a file that the kernel gives whole, where a short read is the end and saves asking again.
    pub fn read_record(&self, name: impl Arg) -> Read<Vec<u8>> {
        read_on(&self.file(name)?, Vec::new(), |text| text.len() < text.capacity())
    }

    pub fn link(&self, name: impl Arg) -> Read<Vec<u8>> {
        Ok(self.link_into(name, &mut link_buffer())?.to_vec())
    }

    pub fn link_into<'b>(&self, name: impl Arg, buffer: &'b mut LinkBuffer) -> Read<&'b [u8]> {
        match readlinkat_raw(self, name, buffer)? {
            (_, []) => Err(Failure::TooLong),
            (text, _) => Ok(text),
        }
    }

    /// The entries whose names are numbers. A folder can be listed once.
    pub fn numbers(&self) -> Read<Vec<u32>> {
        let mut buffer = [MaybeUninit::uninit(); 4 * PAGE_BYTES];
        let mut entries = RawDir::new(self, &mut buffer);
        let mut numbers = Vec::new();
        while let Some(entry) = entries.next() {
            numbers.extend(number::<u32>(entry?.file_name().to_bytes(), 10));
            if numbers.len() > MAX_ENTRIES {
                return Err(Failure::Truncated);
            }
        }
        Ok(numbers)
    }
}

/// Adds to `text` until the file ends or `is_enough`.
pub fn read_on(file: &OwnedFd, mut text: Vec<u8>, is_enough: impl Fn(&Vec<u8>) -> bool) -> Read<Vec<u8>> {
    loop {
        if text.len() > MAX_FILE_BYTES {
            return Err(Failure::Truncated);
        }
        text.reserve(PAGE_BYTES);
        let count = retry_on_intr(|| rustix::io::read(file, rustix::buffer::spare_capacity(&mut text)))?;
        if count == 0 || is_enough(&text) {
            return Ok(text);
        }
    }
}
