//! Unix sockets that are bound to a path, read once for each network namespace.

use super::facts::Facts;
use super::parse::net_unix;
use super::place::Match;
use super::procfs::{Failure, Folder, Read};
use super::sight::Sight;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

/// Paths by socket inode.
pub type Bound = HashMap<u64, Vec<u8>>;

#[derive(Default)]
pub struct Sockets {
    /// By the inode of `net/unix`, which differs between namespaces and, unlike `ns/net`, is open to all.
    tables: Mutex<HashMap<u64, Arc<Bound>>>,
    in_places: Mutex<Vec<Match>>,
}

impl Sockets {
    pub fn of(&self, task: &Folder, sight: &Sight) -> Read<Arc<Bound>> {
        let namespace = match Facts::behind(task, b"net/unix").map_err(Failure::from) {
            Ok(facts) => facts.identity.1,
            // The kernel has no Unix sockets, or the task has ended.
            Err(Failure::Gone) => return Ok(Arc::default()),
            Err(failure) => return Err(failure),
        };
        if let Some(bound) = self.tables.lock().expect("no holder panics").get(&namespace) {
            return Ok(Arc::clone(bound));
        }
        let bound: Arc<Bound> = Arc::new(net_unix::parse(&task.read("net/unix")?).into_iter().collect());
        let paths: BTreeSet<_> = bound.values().collect();
        let found: Vec<_> = paths.into_iter().flat_map(|path| place_socket(task, sight, path)).collect();
        self.in_places.lock().expect("no holder panics").extend(found);
        self.tables.lock().expect("no holder panics").insert(namespace, Arc::clone(&bound));
        Ok(bound)
    }

    /// Every socket seen in a place, whether or not we may read the process that has it.
    pub fn in_places(&self) -> Vec<Match> {
        self.in_places.lock().expect("no holder panics").clone()
    }
}

/// The table keeps the path of a socket whose file has been removed, and that one no longer counts.
pub fn place_socket(task: &Folder, sight: &Sight, path: &[u8]) -> Vec<Match> {
    let mut found = sight.place_name(task, path);
    found.retain(|found| Facts::at(&found.path).is_ok_and(|facts| facts.kind.is_socket()));
    found
}
