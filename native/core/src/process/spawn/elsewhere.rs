use super::{Ending, Request, Spawned};
use crate::{Error, Result};

pub fn spawn(_: &Request) -> Result<Spawned> {
    Err(only_on_linux())
}

pub fn spawn_detached(_: &Request, _log: i32) -> Result<()> {
    Err(only_on_linux())
}

pub fn reap(_pid: u32) -> Result<Option<Ending>> {
    Err(only_on_linux())
}

fn only_on_linux() -> Error {
    Error::Unsupported("the addon starts programs only on Linux".into())
}
