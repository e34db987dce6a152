//! Walks a folder into a snapshot, answers questions from it, and deletes exactly what it holds.

mod blocks;
mod cursor;
mod delete;
mod duplicates;
mod entries;
mod find;
mod handle;
mod hash;
mod installed;
mod pool;
mod snapshot;
mod spelling;
mod stamps;
mod summary;
#[cfg(all(test, unix))]
mod tests;
mod tracked;
mod usage;
mod walk;

pub use blocks::{Sharing, sharing_at};
pub use delete::{delete, prepare_for_git};
pub use duplicates::{Duplicates, Limits, Shared, find_duplicates};
pub use find::{FileInfo, Link};
pub use handle::Kind;
pub use hash::hash_files;
pub use installed::{Install, Stray};
pub use snapshot::{Obstacle, Selection, Snapshot};
pub use stamps::stamps_hold;
pub use summary::Summary;
pub use tracked::{Comparison, compare_tracked};
pub use usage::{Bytes, Freed, Holders, Usage};
pub use walk::{WalkOptions, is_ours, walk};
