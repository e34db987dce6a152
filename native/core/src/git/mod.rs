//! Answers that would each cost the start of a git.

mod index;
mod merge;

pub use index::tree_id;
pub(crate) use index::{IndexEntry, entries};
pub use merge::holds_change;
