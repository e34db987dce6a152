/// A process with a whole tree open says no more by its thousandth file than by its first few.
const MAX_HITS_OF_A_KIND: usize = 8;

#[derive(Debug, Default)]
pub struct Report {
    /// In the order of the request.
    pub places: Vec<PlaceReport>,
    /// Why the scan as a whole is incomplete.
    pub reasons: Vec<String>,
    pub gaps: Vec<Gap>,
    pub daemons: Vec<Daemon>,
    pub counts: Counts,
    /// How many processes each pass found that no earlier one had.
    pub passes: Vec<u32>,
    pub host: Host,
}

#[derive(Debug, Default)]
pub struct PlaceReport {
    /// Device and inode, if it exists.
    pub identity: Option<(u64, u64)>,
    pub on_root_filesystem: bool,
    pub hits: Vec<Hit>,
    pub reasons: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    /// An index into the request's places.
    pub place: usize,
    /// 0 for a mount or a socket that belongs to no process we can name.
    pub pid: u32,
    pub tid: Option<u32>,
    pub kind: Kind,
    pub evidence: Vec<u8>,
    pub command: Vec<u8>,
}

impl Hit {
    /// Adds it to one process's hits, unless it tells nothing new.
    pub(super) fn add_to(self, hits: &mut Vec<Self>) {
        let alike = || hits.iter().filter(|hit| hit.place == self.place && hit.kind == self.kind);
        if alike().count() < MAX_HITS_OF_A_KIND && alike().all(|hit| hit.evidence != self.evidence) {
            hits.push(self);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Cwd,
    Root,
    Exe,
    Fd,
    CwdInode,
    RootInode,
    ExeInode,
    FdInode,
    Maps,
    Cmdline,
    Environ,
    Socket,
    Mount,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cwd => "cwd",
            Self::Root => "root",
            Self::Exe => "exe",
            Self::Fd => "fd",
            Self::CwdInode => "cwd_inode",
            Self::RootInode => "root_inode",
            Self::ExeInode => "exe_inode",
            Self::FdInode => "fd_inode",
            Self::Maps => "maps",
            Self::Cmdline => "cmdline",
            Self::Environ => "environ",
            Self::Socket => "socket",
            Self::Mount => "mount",
        }
    }
}

#[derive(Debug, Default, Clone)]
pub struct ProcessLabel {
    pub pid: u32,
    pub name: Vec<u8>,
    pub exe: Option<Vec<u8>>,
    pub cgroup: Option<Vec<u8>>,
}

/// A process that should have been read in full and was not.
#[derive(Debug)]
pub struct Gap {
    pub process: ProcessLabel,
    pub reasons: Vec<String>,
    /// The system refused us, and nothing else went wrong. Only such a gap may be accepted by name.
    pub refused: bool,
}

/// A session daemon, which is exempt and was not inspected.
#[derive(Debug)]
pub struct Daemon {
    pub process: ProcessLabel,
    pub role: &'static str,
}

#[derive(Debug, Default)]
pub struct Counts {
    pub total: u32,
    pub same_user: u32,
    pub root: u32,
    pub other_user: u32,
    pub scanned: u32,
    pub exited: u32,
    pub vanished: u32,
    pub role_mismatch: u32,
    pub other_mount_namespace: u32,
}

/// What tells whether the processes that we can see are all that there are. Only Linux can hide any.
#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub struct Host {
    pub pid1_name: Option<Vec<u8>>,
    pub proc_mounts: u32,
    /// `ok`, or how reading our own mount table failed.
    pub mountinfo: &'static str,
    /// `/proc` belongs to our own PID namespace.
    pub proc_is_ours: bool,
    pub hides_processes: bool,
    pub initial_pid_namespace: bool,
    pub pid1_namespace_readable: bool,
    pub pid1_shares_mounts: bool,
    pub wsl: bool,
    pub container_marker: bool,
}
