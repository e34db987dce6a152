//! One thread's way to any folder of a tree, always downwards from the open root and within a descriptor budget.

use super::handle::{Handle, Stat};
use super::snapshot::{Folder, FolderId};
use std::io;

/// The nearest levels above the cursor stay open, since most moves are short.
const NEAR_LEVELS: usize = 8;

pub struct Cursor<'a> {
    root: &'a Handle,
    root_id: FolderId,
    /// Some of the folders between the root and the cursor, outermost first.
    open: Vec<(Step, Handle)>,
}

pub struct Step {
    id: FolderId,
    depth: usize,
    name: Box<[u8]>,
    stat: Stat,
}

impl<'a> Cursor<'a> {
    pub fn new(root: &'a Handle, root_id: FolderId) -> Self {
        Self { root, root_id, open: Vec::new() }
    }

    pub fn go(&mut self, folders: &[Folder], id: FolderId) -> io::Result<&Handle> {
        let route = self.route(folders, id);
        self.follow(route)
    }

    /// Closes what is off the way to `id`, and gives the folders to open, innermost first.
    pub fn route(&mut self, folders: &[Folder], mut id: FolderId) -> Vec<Step> {
        let mut route = Vec::new();
        while id != self.root_id {
            let Folder { depth, name, stat, parent, .. } = &folders[id];
            while self.open.pop_if(|(step, _)| step.depth >= *depth && step.id != id).is_some() {}
            if self.open.last().is_some_and(|(step, _)| step.id == id) {
                return route;
            }
            route.push(Step { id, depth: *depth, name: name.clone(), stat: *stat });
            id = *parent;
        }
        self.open.clear();
        route
    }

    pub fn follow(&mut self, route: Vec<Step>) -> io::Result<&Handle> {
        for step in route.into_iter().rev() {
            let handle = self.here().open_folder(&step.name)?;
            if !handle.stat_self()?.is_same_object(&step.stat) {
                return Err(io::Error::other("another folder has taken its place"));
            }
            let depth = step.depth;
            self.open.retain(|(above, _)| is_worth_holding(above.depth, depth));
            self.open.push((step, handle));
        }
        Ok(self.here())
    }

    fn here(&self) -> &Handle {
        self.open.last().map_or(self.root, |(_, handle)| handle)
    }
}

/// Far levels are kept at doubling distances, like the marks of a ruler: one descriptor for each power of two,
/// and a climb out of a deep tree reopens each level only a few times.
fn is_worth_holding(level: usize, depth: usize) -> bool {
    depth - level < NEAR_LEVELS.max(2 << level.trailing_zeros())
}

#[cfg(test)]
mod tests {
    #[test]
    fn holds_few_descriptors_at_any_depth() {
        for depth in [10, 255, 256, 3000, 10_000] {
            assert!((1..=depth).filter(|&level| super::is_worth_holding(level, depth)).count() <= 20);
        }
    }
}
