//! Reads each mount namespace once.

use super::mount_table::MountTable;
use super::parse::{lines, mountinfo};
use super::place::Place;
use super::procfs::{Failure, Folder, Read, read_on};
use super::slashed::join;
use super::view::View;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The first line of a mount table, and the root that its paths start from. No two namespaces share a
/// mount id, and unlike `ns/mnt` the table is open to every user.
type Key = (Vec<u8>, Vec<u8>);

pub struct Views {
    pub places: Vec<Place>,
    pub own: Arc<View>,
    own_namespace: Option<Vec<u8>>,
    known: Mutex<HashMap<Key, Arc<View>>>,
}

impl Views {
    pub fn new(proc: &Folder, paths: impl Iterator<Item = Vec<u8>>) -> Read<Self> {
        let text = proc.read("self/mountinfo")?;
        let mounts = MountTable(mountinfo::parse(&text).ok_or(Failure::Error)?);
        let places: Vec<_> = paths.map(|path| Place::locate(path, &mounts)).collect();
        let own = Arc::new(View::new(mounts, &places, None));
        let known = Mutex::new(HashMap::from([(key(&text, b"/"), Arc::clone(&own))]));
        Ok(Self { places, own, own_namespace: proc.link("self/ns/mnt").ok(), known })
    }

    /// For a task whose links we may read. Those start at the top of its namespace, and its table at `root`.
    pub fn of_readable(&self, task: &Folder, root: &[u8]) -> Read<Arc<View>> {
        if self.own_namespace.is_none() || task.link("ns/mnt").ok() == self.own_namespace {
            return Ok(Arc::clone(&self.own));
        }
        self.of_any(task, root)
    }

    pub fn of_any(&self, task: &Folder, root: &[u8]) -> Read<Arc<View>> {
        let file = task.file("mountinfo")?;
        // The kernel formats only as many lines as the buffer asks for.
        let mut start = [0; 256];
        let count = rustix::io::read(&file, &mut start)?;
        let mut text = start[..count].to_vec();
        if !text.contains(&b'\n') {
            text = read_on(&file, text, |text| text.contains(&b'\n'))?;
        }
        let key = key(&text, root);
        if let Some(view) = self.known.lock().expect("no holder panics").get(&key) {
            return Ok(Arc::clone(view));
        }
        let mut mounts = mountinfo::parse(&read_on(&file, text, |_| false)?).ok_or(Failure::Error)?;
        for mount in &mut mounts {
            mount.point = join(root, &mount.point);
        }
        let view = Arc::new(View::new(MountTable(mounts), &self.places, Some(&self.own)));
        self.known.lock().expect("no holder panics").insert(key, Arc::clone(&view));
        Ok(view)
    }
}

fn key(table: &[u8], root: &[u8]) -> Key {
    (lines(table).next().unwrap_or_default().to_vec(), root.to_vec())
}
