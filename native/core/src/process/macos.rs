#![expect(unsafe_code, reason = "libproc calls")]

use super::{Process, Signal, failure};
use crate::{Error, Result};
use rustix::io::Errno;
use rustix::process::{self as sys, Pid};
use std::ffi::CStr;
use std::{io, mem, ptr};

const INFO_BYTES: i32 = 136;
const _: () = assert!(size_of::<libc::proc_bsdinfo>() == INFO_BYTES as usize);

pub fn boot_id() -> Result<String> {
    let mut buffer = [0_u8; 64];
    let mut length = buffer.len() - 1;
    let name = c"kern.bootsessionuuid".as_ptr();
    // SAFETY: the name ends in NUL, and the buffer has the stated length.
    if unsafe { libc::sysctlbyname(name, buffer.as_mut_ptr().cast(), &raw mut length, ptr::null_mut(), 0) }
        != 0
    {
        return Err(Error::io("read", "kern.bootsessionuuid".as_ref())(io::Error::last_os_error()));
    }
    Ok(CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().to_lowercase())
}

/// `None` only when the process is proved gone. Only root may look at another user's.
pub fn describe(pid: u32) -> Result<Option<Process>> {
    let Some(raw_pid) = to_pid(pid) else { return Ok(None) };
    // SAFETY: the record holds only numbers.
    let mut info: libc::proc_bsdinfo = unsafe { mem::zeroed() };
    // SAFETY: the buffer has the stated size.
    let written = unsafe {
        libc::proc_pidinfo(pid.cast_signed(), libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), INFO_BYTES)
    };
    if written != INFO_BYTES {
        let error = io::Error::last_os_error();
        // A zombie gives this too.
        return if error.raw_os_error() == Some(libc::ESRCH) {
            Ok(None)
        } else {
            Err(failure("look at", pid)(error))
        };
    }
    let start_ticks = info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec;
    let name: &[i8] = if info.pbi_name[0] == 0 { &info.pbi_comm } else { &info.pbi_name };
    Ok((info.pbi_status != libc::SZOMB).then(|| Process {
        pid,
        start_ticks,
        started_at_ms: (start_ticks / 1000).cast_signed(),
        parent_pid: info.pbi_ppid,
        group: Some(info.pbi_pgid),
        session: sys::getsid(Some(raw_pid))
            .ok()
            .map(|session| session.as_raw_nonzero().get().cast_unsigned()),
        uid: Some(info.pbi_uid),
        name: name.iter().map(|unit| unit.cast_unsigned()).take_while(|&byte| byte != 0).collect(),
    }))
}

pub fn describe_all() -> Result<Vec<Result<Option<Process>>>> {
    // No pid is above 99,999, so the list always fits.
    const MOST_PIDS: i32 = 100_000;
    let mut pids = vec![0_u32; MOST_PIDS as usize];
    // SAFETY: the buffer has the stated size.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), MOST_PIDS * 4) };
    if count <= 0 {
        return Err(Error::io("list", "processes".as_ref())(io::Error::last_os_error()));
    }
    Ok(pids.into_iter().take(count.cast_unsigned() as usize).map(describe).collect())
}

/// False means that the process is gone, and that nothing was sent. macOS cannot pin a process, but it hands
/// out pids in order, so they would all have to be used up between the check and the signal.
pub fn signal(pid: u32, start_ticks: u64, signal: Signal) -> Result<bool> {
    let is_same = describe(pid)?.is_some_and(|process| process.start_ticks == start_ticks);
    let Some(raw_pid) = to_pid(pid).filter(|_| is_same) else { return Ok(false) };
    match sys::kill_process(raw_pid, signal.into()) {
        Err(Errno::SRCH) => Ok(false),
        outcome => outcome.map(|()| true).map_err(failure("signal", pid)),
    }
}

fn to_pid(pid: u32) -> Option<Pid> {
    i32::try_from(pid).ok().and_then(Pid::from_raw)
}
