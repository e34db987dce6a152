use super::{Process, Signal, failure};
use crate::{Error, Result};
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{Mode, OFlags, open, openat};
use rustix::io::Errno;
use rustix::process::{self as sys, Pid};
use rustix::time::{ClockId, clock_gettime};
use std::path::Path;
use std::{fs, io, str::FromStr};

pub fn boot_id() -> Result<String> {
    let file = Path::new("/proc/sys/kernel/random/boot_id");
    Ok(fs::read_to_string(file).map_err(Error::io("read", file))?.trim().to_owned())
}

/// `None` only when the process is proved gone.
pub fn describe(pid: u32) -> Result<Option<Process>> {
    require_own_proc()?;
    Ok(pin(pid)?.map(|(_, process)| process))
}

pub fn describe_all() -> Result<Vec<Result<Option<Process>>>> {
    require_own_proc()?;
    let proc = Path::new("/proc");
    let entries: io::Result<Vec<_>> = fs::read_dir(proc).and_then(Iterator::collect);
    let entries = entries.map_err(Error::io("list", proc))?;
    let pids = entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Ok(pids.map(|pid| Ok(pin(pid)?.map(|(_, process)| process))).collect())
}

/// False means that the process is gone, and that nothing was sent.
pub fn signal(pid: u32, start_ticks: u64, signal: Signal) -> Result<bool> {
    require_own_proc()?;
    let Some((pidfd, _)) = pin(pid)?.filter(|(_, process)| process.start_ticks == start_ticks) else {
        return Ok(false);
    };
    match sys::pidfd_send_signal(&pidfd, signal.into()) {
        Ok(()) => Ok(true),
        Err(Errno::SRCH) => Ok(false),
        Err(Errno::NOSYS) => Err(Error::Unsupported("signalling through a pidfd needs Linux 5.1".into())),
        Err(errno) => Err(failure("signal", pid)(errno)),
    }
}

/// A missing or foreign `/proc` would make living processes look gone.
fn require_own_proc() -> Result<()> {
    match fs::read_link("/proc/self") {
        Ok(link) if link.as_os_str() == std::process::id().to_string().as_str() => Ok(()),
        _ => Err(Error::Unsupported("/proc does not show our own PID namespace".into())),
    }
}

/// An open `/proc/PID` is a pidfd: what is read through it and signalled through it is one process.
fn pin(pid: u32) -> Result<Option<(OwnedFd, Process)>> {
    let Some(raw_pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) else { return Ok(None) };
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let folder = match open(format!("/proc/{pid}"), flags, Mode::empty()) {
        // `hidepid` makes a process that we may not trace look absent, even our own user's. `kill` still finds it.
        Err(Errno::NOENT) if sys::test_kill_process(raw_pid) != Err(Errno::SRCH) => Err(Errno::PERM),
        Err(Errno::NOENT | Errno::SRCH) => return Ok(None),
        outcome => outcome,
    }
    .map_err(failure("look at", pid))?;
    match read_process(pid, folder.as_fd()) {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::SRCH)) => Ok(None),
        outcome => Ok(outcome.map_err(failure("look at", pid))?.map(|process| (folder, process))),
    }
}

fn read_process(pid: u32, folder: BorrowedFd) -> io::Result<Option<Process>> {
    let stat = read(folder, "stat")?;
    // The name may hold anything, brackets and spaces included.
    let name_start = memchr::memchr(b'(', &stat).ok_or(io::ErrorKind::InvalidData)? + 1;
    let name_end = memchr::memrchr(b')', &stat).ok_or(io::ErrorKind::InvalidData)?;
    let after_name = String::from_utf8_lossy(&stat[name_end + 1..]);
    // Numbered as in proc_pid_stat(5).
    let field = |number: usize| after_name.split_whitespace().nth(number - 3);
    // A first thread that has exited shows as a zombie while the others run on.
    if matches!(field(3), Some("Z" | "X")) && parse::<u32>(field(20))? <= 1 {
        return Ok(None);
    }
    let status = read(folder, "status")?;
    let status = String::from_utf8_lossy(&status);
    let values =
        |key| status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("").split_whitespace();
    // A thread's id opens in /proc too, but names no process. A process that is being reaped has no group.
    if parse::<u32>(values("Tgid:").next())? != pid || field(5) == Some("-1") {
        return Ok(None);
    }
    let start_ticks = parse(field(22))?;
    Ok(Some(Process {
        pid,
        start_ticks,
        started_at_ms: booted_at_ms()
            + (start_ticks * 1000 / rustix::param::clock_ticks_per_second()).cast_signed(),
        parent_pid: parse(field(4))?,
        group: Some(parse(field(5))?),
        session: Some(parse(field(6))?),
        uid: Some(parse(values("Uid:").nth(1))?),
        name: stat[name_start..name_end].to_vec(),
    }))
}

fn read(folder: BorrowedFd, name: &str) -> io::Result<Vec<u8>> {
    let mut file = fs::File::from(openat(folder, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?);
    let mut bytes = Vec::with_capacity(2048);
    io::Read::read_to_end(&mut file, &mut bytes)?;
    Ok(bytes)
}

fn parse<T: FromStr>(field: Option<&str>) -> io::Result<T> {
    field.and_then(|text| text.parse().ok()).ok_or(io::ErrorKind::InvalidData.into())
}

fn booted_at_ms() -> i64 {
    let (now, up) = (clock_gettime(ClockId::Realtime), clock_gettime(ClockId::Boottime));
    (now.tv_sec - up.tv_sec) * 1000 + (now.tv_nsec - up.tv_nsec).div_euclid(1_000_000)
}
