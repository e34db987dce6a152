use crate::scan::{Hit, ProcessLabel};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Us,
    Root,
    Other,
}

/// What one look at one process found.
#[derive(Debug, Default)]
pub struct Reading {
    pub label: ProcessLabel,
    /// Unknown if it was gone, or would not say who it is.
    pub owner: Option<Owner>,
    pub hits: Vec<Hit>,
    /// Reasons for which the system refused us.
    pub refusals: Vec<String>,
    /// All other reasons.
    pub faults: Vec<String>,
    /// Reasons that bear on one place only.
    pub unsettled: Vec<(usize, String)>,
    pub daemon_role: Option<&'static str>,
    pub role_mismatch: bool,
    pub scanned: bool,
    pub other_mount_namespace: bool,
    /// A thread that was alive after all its tables had been read.
    pub read_thread: Option<u32>,
    pub exited: Vec<u32>,
    pub exiting: Vec<u32>,
    pub vanished: u32,
}

impl Reading {
    pub fn of(pid: u32) -> Self {
        Self { label: ProcessLabel { pid, ..ProcessLabel::default() }, ..Self::default() }
    }

    /// Takes in a later look at the same id.
    pub fn absorb(&mut self, later: Self) {
        for hit in later.hits {
            hit.add_to(&mut self.hits);
        }
        if later.owner.is_some() {
            (self.label, self.owner, self.daemon_role) = (later.label, later.owner, later.daemon_role);
        }
        self.refusals.extend(later.refusals);
        self.faults.extend(later.faults);
        self.unsettled.extend(later.unsettled);
        self.role_mismatch |= later.role_mismatch;
        self.scanned |= later.scanned;
        self.other_mount_namespace |= later.other_mount_namespace;
        self.read_thread = later.read_thread.or(self.read_thread);
        self.exited.extend(later.exited);
        self.exited.sort_unstable();
        self.exited.dedup();
        self.exiting.extend(later.exiting);
        self.vanished += later.vanished;
    }
}
