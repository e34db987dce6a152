#![expect(unsafe_code, reason = "Windows API calls")]

use super::{Process, Signal, failure};
use crate::Result;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr, slice};
use windows_sys::Wdk::System::SystemInformation::{NtQuerySystemInformation, SystemProcessInformation};
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, FILETIME, NTSTATUS, RtlNtStatusToDosError, STATUS_INFO_LENGTH_MISMATCH,
    STILL_ACTIVE, WAIT_OBJECT_0,
};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, GetProcessTimes, OpenProcess, PROCESS_BASIC_INFORMATION,
    PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, QueryFullProcessImageNameW,
    TerminateProcess, WaitForSingleObject,
};
use windows_sys::Win32::System::WindowsProgramming::SYSTEM_PROCESS_INFORMATION;

/// Start ticks count 100 ns from the year 1, as .NET's do. A `FILETIME` counts from 1601.
const FILETIME_EPOCH_TICKS: u64 = 504_911_232_000_000_000;
const UNIX_EPOCH_MS: i64 = 62_135_596_800_000;

/// A creation time is a date, so it tells boots apart by itself.
pub fn boot_id() -> Result<String> {
    Ok("windows".into())
}

/// `None` only when the process is proved gone.
pub fn describe(pid: u32) -> Result<Option<Process>> {
    let opened =
        pin(pid, 0).and_then(|pinned| pinned.map(|(handle, ticks)| inspect(pid, &handle, ticks)).transpose());
    // Other users' processes refuse to be opened, but the system's list has them all.
    opened.or_else(|_| Ok(snapshot()?.into_iter().find(|process| process.pid == pid)))
}

pub fn describe_all() -> Result<Vec<Result<Option<Process>>>> {
    Ok(snapshot()?.into_iter().map(|process| Ok(Some(process))).collect())
}

/// False means that nothing was sent.
pub fn signal(pid: u32, start_ticks: u64, signal: Signal) -> Result<bool> {
    if signal != Signal::Kill {
        return Ok(false);
    }
    match pin(pid, PROCESS_TERMINATE) {
        Ok(Some((handle, ticks))) if ticks == start_ticks => {
            terminate(&handle).map_err(failure("end", pid)).map(|()| true)
        }
        Err(error) if describe(pid)?.is_some_and(|process| process.start_ticks == start_ticks) => {
            Err(failure("end", pid)(error))
        }
        _ => Ok(false),
    }
}

/// A running process and its start ticks. While the handle is open, nobody else can get its pid.
pub(crate) fn pin(pid: u32, access: u32) -> io::Result<Option<(OwnedHandle, u64)>> {
    // `OpenProcess` ignores the two low bits, and would open a neighbour.
    if !pid.is_multiple_of(4) {
        return Ok(None);
    }
    // SAFETY: it takes no pointer.
    let raw =
        unsafe { OpenProcess(access | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, 0, pid) };
    if raw.is_null() {
        let error = io::Error::last_os_error();
        return if error.raw_os_error() == Some(ERROR_INVALID_PARAMETER.cast_signed()) {
            Ok(None)
        } else {
            Err(error)
        };
    }
    // SAFETY: the handle is new and valid, and nothing else owns it.
    let handle = unsafe { OwnedHandle::from_raw_handle(raw) };
    // SAFETY: the handle is open.
    if unsafe { WaitForSingleObject(raw, 0) } == WAIT_OBJECT_0 {
        return Ok(None);
    }
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is open, and each pointer is to a `FILETIME` of ours.
    check(unsafe {
        GetProcessTimes(raw, &raw mut created, &raw mut exited, &raw mut kernel, &raw mut user)
    })?;
    let created = u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime);
    Ok(Some((handle, created + FILETIME_EPOCH_TICKS)))
}

pub(crate) fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub(crate) fn check_status(status: NTSTATUS) -> io::Result<()> {
    if status >= 0 {
        return Ok(());
    }
    // SAFETY: it takes no pointer.
    Err(io::Error::from_raw_os_error(unsafe { RtlNtStatusToDosError(status) }.cast_signed()))
}

pub(crate) fn byte_count<T: ?Sized>(value: &T) -> u32 {
    u32::try_from(size_of_val(value)).unwrap_or(u32::MAX)
}

fn terminate(handle: &OwnedHandle) -> io::Result<()> {
    // SAFETY: the handle is open.
    check(unsafe { TerminateProcess(handle.as_raw_handle(), 1) }).or_else(|error| {
        // A process that is already on its way out answers "access denied".
        let mut code = 0;
        // SAFETY: the handle is open, and the pointer is to a number of ours.
        check(unsafe { GetExitCodeProcess(handle.as_raw_handle(), &raw mut code) })?;
        if code.cast_signed() == STILL_ACTIVE { Err(error) } else { Ok(()) }
    })
}

pub(crate) fn basic_information(process: &OwnedHandle) -> io::Result<PROCESS_BASIC_INFORMATION> {
    let mut basic = PROCESS_BASIC_INFORMATION::default();
    let (raw, size) = (process.as_raw_handle(), byte_count(&basic));
    // SAFETY: the handle is open, and the buffer has the stated size.
    check_status(unsafe {
        NtQueryInformationProcess(
            raw,
            ProcessBasicInformation,
            (&raw mut basic).cast(),
            size,
            ptr::null_mut(),
        )
    })?;
    Ok(basic)
}

fn inspect(pid: u32, handle: &OwnedHandle, start_ticks: u64) -> io::Result<Process> {
    let raw = handle.as_raw_handle();
    let basic = basic_information(handle)?;
    let (mut image, mut length) = ([0; 1024], 1024);
    // SAFETY: the handle is open, and the buffer has the stated length.
    check(unsafe { QueryFullProcessImageNameW(raw, 0, image.as_mut_ptr(), &raw mut length) })?;
    let name = image[..length as usize].rsplit(|&unit| unit == u16::from(b'\\')).next().unwrap_or_default();
    Ok(process(pid, start_ticks, basic.InheritedFromUniqueProcessId, name))
}

fn snapshot() -> Result<Vec<Process>> {
    Ok(snapshot_with_sessions()?.into_iter().map(|(process, _)| process).collect())
}

/// Each process with the number of its log-on session.
pub(crate) fn snapshot_with_sessions() -> Result<Vec<(Process, u32)>> {
    let mut buffer = vec![0_u64; 64 * 1024];
    let status = loop {
        let size = byte_count(buffer.as_slice());
        // SAFETY: the buffer has the stated size.
        match unsafe {
            NtQuerySystemInformation(
                SystemProcessInformation,
                buffer.as_mut_ptr().cast(),
                size,
                ptr::null_mut(),
            )
        } {
            STATUS_INFO_LENGTH_MISMATCH => buffer.resize(buffer.len() * 2, 0),
            status => break status,
        }
    };
    check_status(status).map_err(crate::Error::io("list", "processes".as_ref()))?;

    let mut processes = Vec::new();
    let mut next = buffer.as_ptr().cast::<SYSTEM_PROCESS_INFORMATION>();
    loop {
        // SAFETY: the system filled the buffer with a chain of these records.
        let record = unsafe { next.read_unaligned() };
        let image = record.ImageName;
        // The idle process has no name, and one that has exited has no threads.
        if !image.Buffer.is_null() && record.NumberOfThreads > 0 {
            // SAFETY: the name lies in the buffer, and its length is in bytes.
            let name = unsafe { slice::from_raw_parts(image.Buffer, usize::from(image.Length) / 2) };
            // The headers call these two reserved, but their places have never moved.
            let created = u64::from_le_bytes(std::array::from_fn(|index| record.Reserved1[24 + index]));
            let parent = record.Reserved2.addr();
            let pid = to_pid(record.UniqueProcessId.addr());
            processes.push((process(pid, created + FILETIME_EPOCH_TICKS, parent, name), record.SessionId));
        }
        if record.NextEntryOffset == 0 {
            return Ok(processes);
        }
        next = next.wrapping_byte_add(record.NextEntryOffset as usize);
    }
}

fn process(pid: u32, start_ticks: u64, parent: usize, name: &[u16]) -> Process {
    Process {
        pid,
        start_ticks,
        started_at_ms: (start_ticks / 10_000).cast_signed() - UNIX_EPOCH_MS,
        parent_pid: to_pid(parent),
        group: None,
        session: None,
        uid: None,
        name: String::from_utf16_lossy(name).into_bytes(),
    }
}

fn to_pid(wide: usize) -> u32 {
    u32::try_from(wide).unwrap_or(0)
}
