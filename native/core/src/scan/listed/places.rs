//! Decides whether a path lies in a place.

use super::system::{self, Identity};
use crate::scan::PlaceReport;
use crate::scan::prefixes::Prefixes;
use std::io;
use std::path::{Path, PathBuf};

pub struct Places<'a> {
    paths: &'a [PathBuf],
    identities: Vec<io::Result<Identity>>,
    spellings: Prefixes<usize>,
}

/// The index of a place, and a path in it as the place was spelled.
pub type Match = (usize, PathBuf);

impl<'a> Places<'a> {
    pub fn new(paths: &'a [PathBuf]) -> Self {
        let mut spellings = Prefixes::default();
        for (index, path) in paths.iter().enumerate() {
            for spelling in system::spellings(path) {
                spellings.insert(&system::comparable(&spelling), index);
            }
        }
        Self { paths, identities: paths.iter().map(|path| system::identify(path)).collect(), spellings }
    }

    #[cfg(windows)]
    pub fn volumes(&self) -> Vec<u64> {
        self.identities.iter().flatten().map(|&(volume, _)| volume).collect()
    }

    /// For a path that the system gave.
    pub fn holding(&self, path: &Path) -> Vec<Match> {
        let key = system::comparable(path);
        let spell = |(&index, rest): (&usize, &[u8])| {
            let depth = rest.split(|&byte| byte == b'/').filter(|name| !name.is_empty()).count();
            let names: Vec<_> = path.iter().rev().take(depth).collect();
            (index, names.into_iter().rev().fold(self.paths[index].clone(), |path, name| path.join(name)))
        };
        self.spellings.matches(&key).into_iter().map(spell).collect()
    }

    /// For a path as a process wrote it. An absolute one need not exist; a relative one could be any word, so it must.
    pub fn named_by(&self, name: &Path, cwd: Option<&Path>) -> Vec<Match> {
        let joined = cwd.map_or_else(|| name.to_owned(), |cwd| cwd.join(name));
        let Some(path) = joined.is_absolute().then(|| std::path::absolute(joined).ok()).flatten() else {
            return Vec::new();
        };
        if !system::may_look_up(&path) {
            return if name.is_absolute() || cwd.is_some_and(|cwd| path.starts_with(cwd)) {
                self.holding(&path)
            } else {
                Vec::new()
            };
        }
        if !name.is_absolute() && path.symlink_metadata().is_err() {
            return Vec::new();
        }
        // With and without following the last component: `.venv/bin/python` is in the tree though it leads out.
        let unfollowed =
            path.parent().zip(path.file_name()).map(|(folder, name)| real_so_far(folder).join(name));
        let spellings = [Some(real_so_far(&path)), unfollowed].into_iter().flatten();
        spellings.map(|path| self.holding(&path)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.paths.iter().any(|place| place == path)
    }

    /// Call it after the scan: an answer about a place that has been swapped is worth nothing.
    pub fn reports(&self) -> Vec<PlaceReport> {
        let report = |(path, identity): (&PathBuf, &io::Result<Identity>)| {
            let reason = match identity.as_ref().map_err(io::Error::kind) {
                Err(io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                    Some("target_unavailable:vanished".into())
                }
                Err(io::ErrorKind::PermissionDenied) => Some("target_unavailable:denied".into()),
                Err(_) => Some("target_unavailable:error".into()),
                Ok(before) if system::identify(path).is_ok_and(|now| now == *before) => None,
                Ok(_) => Some(format!("target_identity_changed:{}", path.display())),
            };
            let identity = identity.as_ref().ok().copied();
            PlaceReport { identity, reasons: reason.into_iter().collect(), ..PlaceReport::default() }
        };
        self.paths.iter().zip(&self.identities).map(report).collect()
    }
}

/// Resolves links, short names and substituted drives in as much of the path as exists.
fn real_so_far(path: &Path) -> PathBuf {
    let resolve = |folder: &Path| {
        let rest = path.strip_prefix(folder).ok()?;
        Some(rest.iter().fold(folder.canonicalize().ok()?, |path, name| path.join(name)))
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}
