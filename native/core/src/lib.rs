//! The facts and the dangerous primitives behind coppice. Policy lives in TypeScript.

pub mod control;
pub mod error;
pub mod lock;
#[cfg(unix)]
pub mod own_descriptor;
pub mod path_bytes;
pub mod process;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some parts serve only the Linux body"))]
pub mod scan;
pub mod tree;

pub use control::Control;
pub use error::{Error, Result};
