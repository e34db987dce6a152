//! What a system tells of a process.

use crate::scan::Kind;
use std::io;
use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub pid: u32,
    /// Tells apart two holders of a pid, where the listing has it.
    pub start_ticks: u64,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Us,
    /// Root, or on Windows the system.
    System,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub struct Inspection {
    pub name: Vec<u8>,
    pub parent: u32,
    pub owner: Owner,
    /// It ended before its references could all be read.
    pub has_exited: bool,
    pub is_scanned: bool,
    /// The process's own working folder comes before any thread's.
    pub references: Vec<(Kind, PathBuf)>,
    pub arguments: Vec<Vec<u8>>,
    /// The folders of activated environments.
    pub environments: Vec<Vec<u8>>,
    /// Reasons without their pid, such as `fd_denied`.
    pub failures: Vec<String>,
}

impl Inspection {
    pub fn note<T>(&mut self, source: &str, outcome: io::Result<T>) -> Option<T> {
        let is_denied = outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
        if outcome.is_err() {
            self.failures.push(format!("{source}_{}", if is_denied { "denied" } else { "error" }));
        }
        outcome.ok()
    }
}
