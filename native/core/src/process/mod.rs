//! Identifies processes, and signals exactly the one that was identified.

pub mod child;
pub mod listeners;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(crate) mod platform;
pub mod spawn;

use crate::{Error, Result};
use std::io;

pub use platform::{boot_id, describe, signal};

/// A running process. A zombie runs nothing and holds nothing, so it counts as gone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    /// When it started, in the system's own unit. It never changes, and tells apart two holders of a pid.
    pub start_ticks: u64,
    pub started_at_ms: i64,
    pub parent_pid: u32,
    /// Windows has none of these three.
    pub group: Option<u32>,
    pub session: Option<u32>,
    pub uid: Option<u32>,
    pub name: Vec<u8>,
}

/// Windows has only `Kill`, and sends nothing for the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Terminate,
    Kill,
    Freeze,
    Thaw,
}

#[cfg(unix)]
impl From<Signal> for rustix::process::Signal {
    fn from(signal: Signal) -> Self {
        match signal {
            Signal::Terminate => Self::TERM,
            Signal::Kill => Self::KILL,
            Signal::Freeze => Self::STOP,
            Signal::Thaw => Self::CONT,
        }
    }
}

/// Every process that we are allowed to look at.
pub fn list() -> Result<Vec<Process>> {
    let mut processes = Vec::new();
    for outcome in platform::describe_all()? {
        match outcome {
            Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::PermissionDenied => {}
            outcome => processes.extend(outcome?),
        }
    }
    Ok(processes)
}

fn failure<E: Into<io::Error>>(action: &'static str, pid: u32) -> impl FnOnce(E) -> Error {
    move |source| Error::Io { action, path: format!("process {pid}").into(), source: source.into() }
}
