//! Converts types, runs work off the event loop and turns panics into errors. No logic lives here.
#![expect(clippy::needless_pass_by_value, reason = "napi hands every argument over by value")]

pub mod control;
pub mod entry;
pub mod git;
pub mod job;
pub mod lock;
pub mod machine;
pub mod process;
pub mod process_child;
pub mod process_details;
pub mod process_spawn;
pub mod scan;
pub mod tree;
