//! How the places look from one mount namespace.

use super::mount_table::MountTable;
use super::parse::mountinfo::Mount;
use super::place::{Match, Place};
use super::slashed::{below, join, normalise};
use crate::scan::prefixes::Prefixes;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

#[derive(Debug, Default)]
pub struct View {
    pub mounts: MountTable,
    pub aliases: Prefixes<Alias>,
    /// Mounts that use a place by being there. `path` holds the evidence.
    pub mounted: Vec<Match>,
}

/// A path in this namespace that leads into a place.
#[derive(Debug)]
pub struct Alias {
    place: usize,
    mount: Option<u64>,
    theirs: Vec<u8>,
    ours: Vec<u8>,
}

impl Alias {
    pub fn translate(&self, rest: &[u8]) -> Match {
        Match { place: self.place, path: join(&self.ours, rest) }
    }
}

impl View {
    /// `own` is our view, unless this is it.
    pub fn new(mounts: MountTable, places: &[Place], own: Option<&Self>) -> Self {
        let mut view = Self::default();
        let own_mounts = own.map_or(&mounts, |own| &own.mounts);
        for (index, place) in places.iter().enumerate().filter(|(_, place)| place.facts.is_ok()) {
            let Some(origin) = &place.origin else {
                view.add_alias(index, None, place.path.clone(), place.path.clone());
                continue;
            };
            for mount in mounts.0.iter().filter(|mount| mount.device == origin.device) {
                if let Some(rest) = below(&mount.root, &origin.path) {
                    let part = join(&place.path, rest);
                    if !belongs_to_place(mount, place, own_mounts) {
                        view.add_mounted(index, &part, " is mounted at ", mount);
                    }
                    view.add_alias(index, Some(mount.id), mount.point.clone(), part);
                } else if let Some(rest) = below(&origin.path, &mount.root) {
                    view.add_alias(index, Some(mount.id), join(&mount.point, rest), place.path.clone());
                }
            }
        }
        for mount in &mounts.0 {
            for layer in mount.layers() {
                view.add_layer(mount, &layer, places);
            }
        }
        Self { mounts, ..view }
    }

    /// Whether something on this mount, whose path starts with the alias, is really in the place.
    pub fn leads_in(&self, alias: &Alias, mount: u64) -> bool {
        alias.mount.is_none_or(|base| self.mounts.descends(mount, base, &alias.theirs))
    }

    /// The places in which a look-up of this normalised path would end, links aside.
    pub fn look_up(&self, path: &[u8]) -> Vec<Match> {
        let mut found = self.aliases.matches(path);
        if !found.is_empty()
            && let Some(mount) = self.mounts.holding(path)
        {
            found.retain(|(alias, _)| self.leads_in(alias, mount.id));
        }
        found.into_iter().map(|(alias, rest)| alias.translate(rest)).collect()
    }

    fn add_layer(&mut self, overlay: &Mount, layer: &[u8], places: &[Place]) {
        let written = normalise(layer);
        let real = real_path(layer).unwrap_or_else(|| written.clone());
        // The mounter may have stood in this namespace or in ours.
        let mut inside: Vec<_> =
            self.aliases.matches(&written).iter().map(|(alias, rest)| alias.translate(rest)).collect();
        for (index, place) in places.iter().enumerate() {
            if below(&real, &place.path).is_some() {
                inside.push(Match { place: index, path: real.clone() });
            } else if let Some(rest) = below(&place.path, &real).and_then(|rest| below(rest, &overlay.root)) {
                // Like a bind mount of a parent, a layer around the place only gives it another name.
                self.add_alias(index, Some(overlay.id), join(&overlay.point, rest), place.path.clone());
            }
        }
        for Match { place, path } in inside {
            self.add_mounted(place, &path, " is a layer of the overlay at ", overlay);
        }
    }

    fn add_alias(&mut self, place: usize, mount: Option<u64>, theirs: Vec<u8>, ours: Vec<u8>) {
        self.aliases.insert(&theirs.clone(), Alias { place, mount, theirs, ours });
    }

    fn add_mounted(&mut self, place: usize, path: &[u8], relation: &str, mount: &Mount) {
        self.mounted.push(Match { place, path: [path, relation.as_bytes(), &mount.point].concat() });
    }
}

/// The place's own mount or one inside it, or the copy that a new namespace got of one.
fn belongs_to_place(mount: &Mount, place: &Place, own_mounts: &MountTable) -> bool {
    let is_same =
        |own: &Mount| (own.device, &own.root, &own.point) == (mount.device, &mount.root, &mount.point);
    below(&mount.point, &place.path).is_some() && own_mounts.0.iter().any(is_same)
}

/// Opens nothing, so that another scan cannot take it for use.
pub fn real_path(path: &[u8]) -> Option<Vec<u8>> {
    Some(std::fs::canonicalize(std::ffi::OsStr::from_bytes(path)).ok()?.into_os_string().into_vec())
}
