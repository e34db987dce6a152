use super::parse::mountinfo::Mount;
use super::slashed::below;

/// The mounts of one namespace.
#[derive(Debug, Default)]
pub struct MountTable(pub Vec<Mount>);

impl MountTable {
    pub fn by_id(&self, id: u64) -> Option<&Mount> {
        self.0.iter().find(|mount| mount.id == id)
    }

    /// The mount in which a look-up of this path would end. One that a later mount covers is passed over.
    pub fn holding(&self, path: &[u8]) -> Option<&Mount> {
        let on_the_way: Vec<_> = self.0.iter().filter(|mount| below(path, &mount.point).is_some()).collect();
        let is_child = |mount: &Mount, parent: &Mount| mount.parent == parent.id && mount.id != parent.id;
        let next = |current: Option<&Mount>| {
            let children = on_the_way.iter().copied().filter(|mount| match current {
                Some(parent) => is_child(mount, parent),
                None => !on_the_way.iter().any(|parent| is_child(mount, parent)),
            });
            children.min_by_key(|mount| mount.point.len())
        };
        std::iter::successors(next(None), |&mount| next(Some(mount))).take(on_the_way.len()).last()
    }

    /// Whether mount `id` is `base`, or hangs from it somewhere strictly below `folder`.
    pub fn descends(&self, id: u64, base: u64, folder: &[u8]) -> bool {
        let parent = |&id: &u64| {
            let mount = self.by_id(id)?;
            below(&mount.point, folder).is_some_and(|rest| !rest.is_empty()).then_some(mount.parent)
        };
        std::iter::successors(Some(id), parent).take(self.0.len() + 1).any(|id| id == base)
    }
}
