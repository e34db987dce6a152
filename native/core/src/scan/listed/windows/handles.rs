//! The files that each process has open, from the system's list of all handles.

use super::paths;
use crate::process::platform::{byte_count, check, check_status};
use crate::scan::Budget;
use std::collections::HashMap;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;
use std::{io, ptr, slice, thread};
use windows_sys::Wdk::System::SystemInformation::NtQuerySystemInformation;
use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, ERROR_INVALID_HANDLE, ERROR_NOT_SUPPORTED,
    STATUS_INFO_LENGTH_MISMATCH,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_READ_ATTRIBUTES, FILE_TYPE_DISK, GetFileType, SYNCHRONIZE,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

const SYSTEM_EXTENDED_HANDLE_INFORMATION: i32 = 64;
const MAX_LIST_BYTES: usize = 1 << 30;
/// A question about a handle waits behind whatever its owner is doing with it, which may be for ever.
const PATIENCE: Duration = Duration::from_secs(3);

/// `SYSTEM_HANDLE_TABLE_ENTRY_INFO_EX`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Entry {
    object: usize,
    pid: usize,
    handle: usize,
    access: u32,
    trace: u16,
    kind: u16,
    attributes: u32,
    reserved: u32,
}

pub struct Handles {
    files: HashMap<usize, Vec<Entry>>,
    volumes: Vec<u64>,
}

impl Handles {
    /// A file with no readable name matters only on one of these volumes.
    pub fn list(volumes: Vec<u64>) -> io::Result<Self> {
        // The number that stands for "file" differs between releases, so we look up a file of our own.
        let sample = paths::open(&std::env::current_exe()?)?;
        let entries = all_entries()?;
        let own = (std::process::id() as usize, sample.as_raw_handle().addr());
        let file_kind = entries
            .iter()
            .find(|entry| (entry.pid, entry.handle) == own)
            .ok_or(io::ErrorKind::NotFound)?
            .kind;
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries.into_iter().filter(|entry| entry.kind == file_kind) {
            files.entry(entry.pid).or_default().push(entry);
        }
        Ok(Self { files, volumes })
    }

    /// What could be named, and whether that was all.
    pub fn open_files(
        &self,
        pid: u32,
        process: &OwnedHandle,
        budget: &Budget,
    ) -> (Vec<PathBuf>, io::Result<()>) {
        let (mut files, mut outcome) = (Vec::new(), Ok(()));
        let Some(entries) = self.files.get(&(pid as usize)) else { return (files, outcome) };
        let ((asks, asked), (answers, answered)) = (mpsc::channel::<OwnedHandle>(), mpsc::channel());
        let (volumes, is_own) = (self.volumes.clone(), pid == std::process::id());
        // A thread that never gets its answer is left behind.
        let namer = move || asked.iter().try_for_each(|file| answers.send(name(file, &volumes, is_own)).ok());
        if let Err(error) = thread::Builder::new().spawn(namer) {
            return (files, Err(error));
        }
        // Such a handle is a look at a name, as by another scan. It cannot read, and it hinders no removal.
        let is_a_look = |entry: &Entry| entry.access == SYNCHRONIZE | FILE_READ_ATTRIBUTES;
        for entry in entries.iter().filter(|entry| !is_a_look(entry)).take_while(|_| budget.admits()) {
            match duplicate(process, entry.handle) {
                Ok(None) => {}
                Ok(Some(file)) => {
                    match asks.send(file).ok().and_then(|()| answered.recv_timeout(PATIENCE).ok()) {
                        Some(Ok(path)) => files.extend(path),
                        Some(Err(error)) => outcome = Err(error),
                        None => return (files, Err(io::ErrorKind::TimedOut.into())),
                    }
                }
                Err(error) => outcome = Err(error),
            }
        }
        (files, outcome)
    }
}

/// `None` for a pipe, a socket or a device, and for what the addon itself holds: folders and its lock.
#[expect(clippy::needless_pass_by_value, reason = "the copy must be closed before the answer is sent")]
fn name(file: OwnedHandle, volumes: &[u64], is_own: bool) -> io::Result<Option<PathBuf>> {
    // SAFETY: the handle is open.
    if unsafe { GetFileType(file.as_raw_handle()) } != FILE_TYPE_DISK {
        return Ok(None);
    }
    match paths::device_path(&file) {
        Ok(path)
            if is_own
                && (path.ends_with(crate::lock::STAND_IN_NAME)
                    || paths::facts(&file).is_ok_and(|(_, is_folder)| is_folder)) =>
        {
            Ok(None)
        }
        Ok(path) => Ok(Some(path)),
        Err(error) if paths::facts(&file).is_ok_and(|((volume, _), _)| volumes.contains(&volume)) => {
            Err(error)
        }
        Err(_) => Ok(None),
    }
}

/// `None` if it has been closed since the list was made, or its number now stands for something that is no file.
fn duplicate(process: &OwnedHandle, handle: usize) -> io::Result<Option<OwnedHandle>> {
    let (theirs, mut ours) = (ptr::without_provenance_mut(handle), ptr::null_mut());
    // SAFETY: the process handle is open, the system checks the other, and the pointer is to a handle of ours.
    let outcome = check(unsafe {
        DuplicateHandle(
            process.as_raw_handle(),
            theirs,
            GetCurrentProcess(),
            &raw mut ours,
            0,
            0,
            DUPLICATE_SAME_ACCESS,
        )
    });
    match outcome.as_ref().map_err(|error| error.raw_os_error().map(i32::cast_unsigned)) {
        Err(Some(ERROR_INVALID_HANDLE | ERROR_NOT_SUPPORTED)) => Ok(None),
        // SAFETY: the handle is new and valid, and nothing else owns it.
        _ => outcome.map(|()| Some(unsafe { OwnedHandle::from_raw_handle(ours) })),
    }
}

fn all_entries() -> io::Result<Vec<Entry>> {
    const HEADER_WORDS: usize = 2;
    let mut buffer = vec![0_usize; 1 << 19];
    loop {
        let (size, mut needed) = (byte_count(buffer.as_slice()), 0);
        // SAFETY: the buffer has the stated size.
        let status = unsafe {
            NtQuerySystemInformation(
                SYSTEM_EXTENDED_HANDLE_INFORMATION,
                buffer.as_mut_ptr().cast(),
                size,
                &raw mut needed,
            )
        };
        if status != STATUS_INFO_LENGTH_MISMATCH || size as usize >= MAX_LIST_BYTES {
            check_status(status)?;
            break;
        }
        // The list may grow again before the next call.
        buffer = vec![0; size.max(needed) as usize / size_of::<usize>() * 3 / 2];
    }
    let (count, entries) = (buffer[0], &buffer[HEADER_WORDS..]);
    if count > size_of_val(entries) / size_of::<Entry>() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    // SAFETY: that many entries fit in the buffer, which is aligned for them, and any bytes make an entry.
    Ok(unsafe { slice::from_raw_parts(entries.as_ptr().cast::<Entry>(), count) }.to_vec())
}
