use coppice_core::git;
use napi_derive::napi;

/// Whether `ours` plainly has all that `theirs` changed in `base`. False settles nothing.
#[napi(catch_unwind)]
pub fn holds_change(ours: &[u8], base: &[u8], theirs: &[u8]) -> bool {
    git::holds_change(ours, base, theirs)
}

/// The id of the tree that `git ls-files -z -v --stage` has listed. Null if it is empty or has a conflict.
#[napi(catch_unwind)]
pub fn index_tree_id(listing: &[u8]) -> Option<String> {
    git::tree_id(listing)
}
