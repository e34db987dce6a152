//! Starts a program without copying our address space. Node forks on Linux, which takes milliseconds each time
//! and makes every page that we write afterwards fault. On other systems Node needs no help.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod platform;

pub use platform::{reap, spawn, spawn_detached};

#[derive(Debug)]
pub struct Request {
    /// The program, which is looked for on our own `PATH`, and then its arguments.
    pub words: Vec<String>,
    /// The whole environment, as `NAME=VALUE`.
    pub variables: Vec<String>,
    pub has_own_session: bool,
}

/// The caller must close our ends of the three pipes, and reap the program.
#[derive(Debug)]
pub struct Spawned {
    pub pid: u32,
    pub pipes: [i32; 3],
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled,
}
