//! Decides whether a path that one task holds or names lies in a place.

use super::facts::Facts;
use super::parse::maps::Mapping;
use super::place::Match;
use super::procfs::Folder;
use super::slashed::{below, join, normalise};
use super::view::{Alias, View, real_path};
use super::views::Views;
use rustix::fs::AtFlags;
use std::sync::Arc;

const DELETED: &[u8] = b" (deleted)";

pub struct Sight<'a> {
    pub views: &'a Views,
    pub view: Arc<View>,
    pub root: Vec<u8>,
    /// Unknown for a task that we may not read.
    pub cwd: Option<Vec<u8>>,
}

struct Candidate<'a> {
    view: &'a View,
    alias: &'a Alias,
    found: Match,
    /// It matched only without ` (deleted)`, which may also be the end of a sibling's real name.
    if_deleted: bool,
}

impl<'a> Sight<'a> {
    pub fn own(views: &'a Views) -> Self {
        Self { views, view: Arc::clone(&views.own), root: b"/".to_vec(), cwd: None }
    }

    pub fn is_foreign(&self) -> bool {
        !Arc::ptr_eq(&self.view, &self.views.own)
    }

    pub fn knows_mount(&self, id: u64) -> bool {
        self.both_views().any(|view| view.mounts.by_id(id).is_some())
    }

    /// For the text of a link in `/proc`. The text proposes, and the mount of the file behind it decides.
    pub fn place_link(
        &self,
        text: &[u8],
        facts: impl FnOnce() -> rustix::io::Result<Facts>,
    ) -> rustix::io::Result<Vec<Match>> {
        let mut candidates = self.candidates(text);
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        match facts() {
            Ok(facts) => candidates.retain(|candidate| self.confirms(candidate, &facts)),
            Err(errno) if self.is_foreign() => return Err(errno),
            Err(_) => {}
        }
        Ok(candidates.into_iter().map(|candidate| candidate.found).collect())
    }

    /// A mapping has no mount id, but it has the device and inode.
    pub fn place_mapping(&self, mapping: &Mapping) -> Vec<Match> {
        let confirms = |Candidate { view, alias, found, if_deleted }: &Candidate| {
            if *if_deleted && Facts::at(mapping.path).is_ok_and(|facts| facts.identity.1 == mapping.inode) {
                return false;
            }
            let by_path = std::ptr::eq(*view, &raw const *self.view)
                && view.mounts.holding(mapping.path).is_none_or(|mount| view.leads_in(alias, mount.id));
            let own_mount = self.views.own.mounts.holding(&found.path);
            by_path
                || own_mount.is_some_and(|mount| mount.device == mapping.device)
                    && Facts::at(&found.path).is_ok_and(|facts| facts.identity.1 == mapping.inode)
        };
        self.candidates(mapping.path).into_iter().filter(confirms).map(|candidate| candidate.found).collect()
    }

    /// For a path as the task wrote it. An absolute one need not exist; a relative one could be any word, so it must.
    pub fn place_name(&self, task: &Folder, name: &[u8]) -> Vec<Match> {
        let is_absolute = name.starts_with(b"/");
        let written = match &self.cwd {
            _ if is_absolute => join(&self.root, name),
            Some(cwd) => [cwd, &b"/"[..], name].concat(),
            None => return Vec::new(),
        };
        let normal = normalise(&written);
        if self.may_hang(&normal) {
            return self.view.look_up(&normal);
        }
        if !is_absolute && Facts::read(task, &[b"cwd/", name].concat(), AtFlags::SYMLINK_NOFOLLOW).is_err() {
            return Vec::new();
        }
        let mut found = self.view.look_up(&normal);
        // A task may have changed its root after it was given the path.
        found.retain(|found| self.root == b"/" || Facts::at(&found.path).is_ok());
        // Links can be followed only in our own namespace, and those of `/proc/self` would lead to us.
        let is_personal = [&b"/proc"[..], b"/dev/fd"].iter().any(|base| below(&normal, base).is_some())
            || normal.starts_with(b"/dev/std");
        if !self.is_foreign() && !is_personal && (!is_absolute || Facts::at(&written).is_ok()) {
            for real in spellings_without_links(&written).filter(|real| *real != normal) {
                found.extend(self.view.look_up(&real));
            }
        }
        found
    }

    /// Any process may name a path on a server that is down. Unless a place is there too, we do not ask it.
    fn may_hang(&self, path: &[u8]) -> bool {
        let has_place = |device| {
            self.views.places.iter().flat_map(|place| &place.origin).any(|origin| origin.device == device)
        };
        self.view.mounts.holding(path).is_some_and(|mount| mount.has_server() && !has_place(mount.device))
    }

    fn confirms(&self, candidate: &Candidate, facts: &Facts) -> bool {
        let Candidate { view, alias, found, if_deleted } = candidate;
        if *if_deleted && !facts.is_unlinked {
            return false;
        }
        match facts.mount.filter(|&id| self.knows_mount(id)) {
            Some(id) => view.mounts.by_id(id).is_some() && view.leads_in(alias, id),
            None if !self.is_foreign() => true,
            // The mount is in no table that we have read: detached, outside a chroot, or in a third namespace.
            None => match Facts::at(&found.path) {
                Ok(ours) if ours.identity == facts.identity => true,
                _ => found.path.ends_with(DELETED) && self.views.places[found.place].shares_device(facts),
            },
        }
    }

    fn candidates(&self, text: &[u8]) -> Vec<Candidate<'_>> {
        let mut candidates = Vec::new();
        for view in self.both_views() {
            for (alias, rest) in view.aliases.matches(text) {
                candidates.push(Candidate { view, alias, found: alias.translate(rest), if_deleted: false });
            }
            let undeleted =
                text.strip_suffix(DELETED).map(|path| view.aliases.matches(path)).unwrap_or_default();
            for (alias, _) in undeleted.into_iter().filter(|(_, rest)| rest.is_empty()) {
                candidates.push(Candidate { view, alias, found: alias.translate(DELETED), if_deleted: true });
            }
        }
        candidates
    }

    /// A task in another namespace may still hold what it opened in ours.
    fn both_views(&self) -> impl Iterator<Item = &View> {
        std::iter::once(&*self.view).chain(self.is_foreign().then_some(&*self.views.own))
    }
}

/// With and without following the last component: `.venv/bin/python` is in the tree though it leads out.
fn spellings_without_links(path: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let (folder, name) = path.split_at(memchr::memrchr(b'/', path).unwrap_or(0));
    let unfollowed = real_path(folder).map(|folder| normalise(&join(&folder, name)));
    let is_link = Facts::at(path).is_ok_and(|facts| facts.kind.is_symlink());
    unfollowed.into_iter().chain(is_link.then(|| real_path(path)).flatten())
}
