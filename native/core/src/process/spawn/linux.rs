#![expect(unsafe_code, reason = "std forks to start a session, and rustix has no posix_spawn")]

use super::super::failure;
use super::{Ending, Request, Spawned};
use crate::{Error, Result};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};
use std::ffi::{CString, c_char, c_int, c_short};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::path::Path;

pub fn spawn(request: &Request) -> Result<Spawned> {
    with_pipes(request).map_err(Error::io("start", program_of(request)))
}

/// The program has no input, and writes both its outputs to the descriptor `log`.
pub fn spawn_detached(request: &Request, log: c_int) -> Result<()> {
    File::open("/dev/null")
        .and_then(|nothing| posix_spawn(request, [nothing.as_raw_fd(), log, log]))
        .map(drop)
        .map_err(Error::io("start", program_of(request)))
}

/// `None` while it runs. Until it has been reaped, its pid can name no other process or group.
pub fn reap(pid: u32) -> Result<Option<Ending>> {
    let ended = Pid::from_raw(pid.cast_signed())
        .ok_or(Errno::CHILD)
        .and_then(|child| waitpid(Some(child), WaitOptions::NOHANG))
        .map_err(failure("wait for", pid))?;
    Ok(ended.map(|(_, status)| status.exit_status().map_or(Ending::Signalled, Ending::Exited)))
}

fn program_of(request: &Request) -> &Path {
    Path::new(request.words.first().map_or("", String::as_str))
}

fn with_pipes(request: &Request) -> io::Result<Spawned> {
    let (its_input, input) = io::pipe()?;
    let ((output, its_output), (errors, its_errors)) = (io::pipe()?, io::pipe()?);
    let pid = posix_spawn(request, [its_input.as_raw_fd(), its_output.as_raw_fd(), its_errors.as_raw_fd()])?;
    Ok(Spawned { pid, pipes: [input.into_raw_fd(), output.into_raw_fd(), errors.into_raw_fd()] })
}

fn posix_spawn(request: &Request, streams: [c_int; 3]) -> io::Result<u32> {
    let (words, variables) = (c_strings(&request.words)?, c_strings(&request.variables)?);
    let program = words.first().ok_or(io::ErrorKind::InvalidInput)?;
    let (word_list, variable_list) = (null_terminated(&words), null_terminated(&variables));
    // Node ignores SIGPIPE, and a program would inherit that.
    let flags = c_short::try_from(libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK)
        .map_err(io::Error::other)?
        | if request.has_own_session { libc::POSIX_SPAWN_SETSID } else { 0 };
    let (mut actions, mut attributes) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (mut all_signals, mut no_signals) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
    let mut pid = 0;
    // SAFETY: each structure is initialised before its use, and the strings and lists outlive the call.
    // Only `actions` comes to own memory on Linux, and it is destroyed on every path.
    unsafe {
        libc::sigfillset(all_signals.as_mut_ptr());
        libc::sigemptyset(no_signals.as_mut_ptr());
        check(libc::posix_spawnattr_init(attributes))?;
        check(libc::posix_spawnattr_setsigdefault(attributes, all_signals.as_ptr()))?;
        check(libc::posix_spawnattr_setsigmask(attributes, no_signals.as_ptr()))?;
        check(libc::posix_spawnattr_setflags(attributes, flags))?;
        check(libc::posix_spawn_file_actions_init(actions))?;
        let outcome = (0..)
            .zip(streams)
            .try_for_each(|(number, pipe)| {
                check(libc::posix_spawn_file_actions_adddup2(actions, pipe, number))
            })
            .and_then(|()| {
                let (words, variables) = (word_list.as_ptr(), variable_list.as_ptr());
                check(libc::posix_spawnp(
                    &raw mut pid,
                    program.as_ptr(),
                    actions,
                    attributes,
                    words,
                    variables,
                ))
            });
        libc::posix_spawn_file_actions_destroy(actions);
        outcome.map(|()| pid.cast_unsigned())
    }
}

fn c_strings(texts: &[String]) -> io::Result<Vec<CString>> {
    texts.iter().map(|text| Ok(CString::new(text.as_str())?)).collect()
}

fn null_terminated(strings: &[CString]) -> Vec<*mut c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

fn check(errno: c_int) -> io::Result<()> {
    if errno == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(errno)) }
}
