use crate::job::to_js;
use coppice_core::process::spawn::{self, Ending};
use napi_derive::napi;

/// The caller must close the three descriptors, and reap the program.
#[napi(object, object_from_js = false)]
pub struct SpawnedProgram {
    pub pid: u32,
    pub stdin: i32,
    pub stdout: i32,
    pub stderr: i32,
}

#[napi(object, object_from_js = false)]
pub struct ProgramEnding {
    /// Absent if a signal ended it.
    pub exit_code: Option<i32>,
}

/// Linux only. `words` start with the program, and `variables` are `NAME=VALUE`.
#[napi(catch_unwind)]
pub fn spawn_program(
    words: Vec<String>,
    variables: Vec<String>,
    has_own_session: bool,
) -> napi::Result<SpawnedProgram> {
    let spawn::Spawned { pid, pipes: [stdin, stdout, stderr] } =
        spawn::spawn(&spawn::Request { words, variables, has_own_session }).map_err(to_js)?;
    Ok(SpawnedProgram { pid, stdin, stdout, stderr })
}

/// The same, for a program that outlives us in a session of its own, and writes to the descriptor `log`.
#[napi(catch_unwind)]
pub fn spawn_detached(words: Vec<String>, variables: Vec<String>, log: i32) -> napi::Result<()> {
    spawn::spawn_detached(&spawn::Request { words, variables, has_own_session: true }, log).map_err(to_js)
}

/// Null while it runs.
#[napi(catch_unwind)]
pub fn reap_program(pid: u32) -> napi::Result<Option<ProgramEnding>> {
    let exit_code = |ending| if let Ending::Exited(code) = ending { Some(code) } else { None };
    Ok(spawn::reap(pid).map_err(to_js)?.map(|ending| ProgramEnding { exit_code: exit_code(ending) }))
}
