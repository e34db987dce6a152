use super::handle::{Kind, Stat};
use super::snapshot::{Folder, FolderId, Obstacle, Selection, Snapshot};
use super::usage::Usage;
use crate::Result;
use std::time::{SystemTime, UNIX_EPOCH};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MOST_OBSTACLES: usize = 8;

#[derive(Debug, Default)]
pub struct Summary {
    pub device: u64,
    pub inode: u64,
    pub entries: u64,
    pub usage: Usage,
    /// Of regular files, less the root's `.git`. A time in the future counts as the file's change time.
    pub newest_file_ns: Option<i64>,
    /// The latest modification time of any entry, folders and links included.
    pub newest_entry_ns: i64,
    /// The latest that anything but a folder was written, renamed or made.
    pub newest_change_ns: Option<i64>,
    /// Changes when an entry comes, goes, moves or is written, but not when the selected folder is renamed.
    /// Journals store it, so the way that it is made must stay as it is.
    pub fingerprint: u64,
    /// The first few, with their paths.
    pub obstacles: Vec<(Obstacle, Vec<u8>)>,
}

impl Snapshot {
    pub fn summarize(&self, selection: &Selection) -> Result<Summary> {
        let selected = self.select(selection)?;
        let top = selected[0];
        let Stat { device, inode, .. } = self.folders[top].stat;
        let mut summary = Summary { device, inode, ..Summary::default() };
        let now_ns = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |now| now.as_nanos());
        let mut path_hashes = vec![0; self.folders.len()];
        for id in selected {
            let folder = &self.folders[id];
            if id != top {
                path_hashes[id] = xxh3_64_with_seed(&folder.name, path_hashes[folder.parent]);
            }
            summary.count(&folder.stat, xxh3_64_with_seed(&folder.stat.inode.to_le_bytes(), path_hashes[id]));
            summary.usage.add(&folder.stat, None);
            if let Some(obstacle) = folder_obstacle(folder) {
                summary.note(obstacle, self, id, b"");
            }
            for file in folder.files.iter() {
                let stat = file.stat;
                summary.count(stat, file_hash(stat, xxh3_64_with_seed(file.name, path_hashes[id])));
                summary.usage.add(stat, file.layout);
                if let Some(obstacle) = entry_obstacle(stat) {
                    summary.note(obstacle, self, id, file.name);
                }
                summary.newest_change_ns = summary.newest_change_ns.max(Some(stat.changed_ns));
                if stat.kind == Kind::File && (id, file.name) != (0, b".git") {
                    let in_future = u128::try_from(stat.modified_ns).is_ok_and(|time| time > now_ns);
                    let time = if in_future { stat.changed_ns } else { stat.modified_ns };
                    summary.newest_file_ns = summary.newest_file_ns.max(Some(time));
                }
            }
        }
        Ok(summary)
    }
}

impl Summary {
    fn count(&mut self, stat: &Stat, hash: u64) {
        self.entries += 1;
        self.newest_entry_ns = self.newest_entry_ns.max(stat.modified_ns);
        // A sum does not depend on the order in which threads found the entries.
        self.fingerprint = self.fingerprint.wrapping_add(hash);
    }

    fn note(&mut self, obstacle: Obstacle, snapshot: &Snapshot, id: FolderId, name: &[u8]) {
        if self.obstacles.len() < MOST_OBSTACLES {
            self.obstacles.push((obstacle, snapshot.relative_path(id, name)));
        }
    }
}

pub(super) fn folder_obstacle(folder: &Folder) -> Option<Obstacle> {
    // Docker leaves empty folders of root's where it mounted a volume, and their parent's owner can remove them.
    let stat = Stat { ours: folder.stat.ours || folder.is_empty(), ..folder.stat };
    folder.unentered.or_else(|| entry_obstacle(&stat))
}

pub(super) fn entry_obstacle(stat: &Stat) -> Option<Obstacle> {
    [
        (stat.mount_root, Obstacle::Mount),
        (!stat.ours, Obstacle::NotOurs),
        (stat.frozen, Obstacle::Frozen),
        (stat.in_cloud, Obstacle::InCloud),
    ]
    .into_iter()
    .find_map(|(applies, obstacle)| applies.then_some(obstacle))
}

#[inline]
fn file_hash(stat: &Stat, path_hash: u64) -> u64 {
    let fields = [stat.inode, stat.size, stat.modified_ns.cast_unsigned(), stat.permissions.into()];
    xxh3_64_with_seed(fields.map(u64::to_le_bytes).as_flattened(), path_hash)
}
