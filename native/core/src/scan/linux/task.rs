//! Reads what one thread refers to.

use super::Scan;
use super::identity::Identity;
use super::place::Match;
use super::procfs::{Failure, Folder, Read};
use super::reading::Reading;
use super::sight::Sight;
use crate::scan::{Hit, Kind};

#[derive(Clone, Copy)]
pub struct Wanted {
    /// What all threads have in common: the program, its mappings, its command line and its environment.
    pub process: bool,
    pub folders: bool,
    pub descriptors: bool,
}

impl Wanted {
    pub const EVERYTHING: Self = Self { process: true, folders: true, descriptors: true };

    pub fn is_nothing(self) -> bool {
        !(self.process || self.folders || self.descriptors)
    }
}

pub struct Task<'a> {
    pub scan: &'a Scan<'a>,
    pub folder: &'a Folder,
    pub identity: &'a Identity,
    pub reading: &'a mut Reading,
    /// Each with its source.
    pub failures: Vec<(&'static str, Failure)>,
}

impl Task<'_> {
    pub fn read(&mut self, wanted: Wanted) {
        let (cwd, root) = (self.folder.link("cwd"), self.folder.link("root"));
        if cwd == Err(Failure::Denied) {
            self.note("cwd", cwd);
            return self.read_public();
        }
        let views = &self.scan.views;
        let root_path = root.clone().unwrap_or_else(|_| b"/".to_vec());
        let Some(view) = self.note("ns", views.of_readable(self.folder, &root_path)) else { return };
        let sight = Sight { views, view, root: root_path, cwd: cwd.clone().ok() };
        self.note_mounts(&sight);
        if wanted.folders {
            self.check_cwd(&sight, &cwd);
            self.check_link(&sight, Kind::Root, &root);
        }
        if wanted.descriptors {
            self.check_descriptors(&sight);
        }
        if wanted.process {
            // A helper thread of the kernel has no program.
            match self.folder.link("exe") {
                Err(Failure::Gone) => {}
                exe => self.check_link(&sight, Kind::Exe, &exe),
            }
            self.check_mappings(&sight);
            self.check_command_line(&sight);
            self.check_environment(&sight);
        }
    }

    /// What any user may read.
    pub fn read_public(&mut self) {
        let views = &self.scan.views;
        let Some(view) = self.note("ns", views.of_any(self.folder, b"/")) else { return };
        let sight = Sight { view, ..Sight::own(views) };
        self.note_mounts(&sight);
        self.check_command_line(&sight);
        if sight.is_foreign() {
            self.note("sockets", self.scan.sockets.of(self.folder, &sight));
        }
    }

    pub fn note<T>(&mut self, source: &'static str, outcome: Read<T>) -> Option<T> {
        outcome.inspect_err(|&failure| self.failures.push((source, failure))).ok()
    }

    pub fn hit(&mut self, kind: Kind, found: impl IntoIterator<Item = Match>) {
        let (pid, id) = (self.identity.status.group, self.identity.status.id);
        for Match { place, path } in found {
            let hit =
                Hit { place, pid, tid: (id != pid).then_some(id), kind, evidence: path, command: Vec::new() };
            hit.add_to(&mut self.reading.hits);
        }
    }

    fn note_mounts(&mut self, sight: &Sight) {
        if sight.is_foreign() {
            self.reading.other_mount_namespace = true;
            self.hit(Kind::Mount, sight.view.mounted.iter().cloned());
        }
    }
}
