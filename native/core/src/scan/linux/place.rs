use super::facts::Facts;
use super::mount_table::MountTable;
use super::parse::Device;
use super::slashed::{below, join};
use crate::scan::PlaceReport;
use rustix::fs::CWD;
use rustix::io::Errno;

/// A folder or file that was asked about.
#[derive(Debug)]
pub struct Place {
    pub path: Vec<u8>,
    pub facts: Result<Facts, Errno>,
    /// Unknown in a chroot, whose mount table leaves out the mount that it stands on.
    pub origin: Option<Origin>,
}

/// Where a place lies in its filesystem, which is the same in every namespace.
#[derive(Debug)]
pub struct Origin {
    pub device: Device,
    pub path: Vec<u8>,
    on_root_mount: bool,
}

/// A path in a place, as we would spell it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    pub place: usize,
    pub path: Vec<u8>,
}

impl Place {
    pub fn locate(path: Vec<u8>, mounts: &MountTable) -> Self {
        let facts = Facts::behind(CWD, &path);
        let mount = facts.ok().and_then(|facts| match facts.mount {
            Some(id) => mounts.by_id(id),
            None => mounts.holding(&path),
        });
        let origin = mount.and_then(|mount| {
            let path = join(&mount.root, below(&path, &mount.point)?);
            Some(Origin { device: mount.device, path, on_root_mount: mount.point == b"/" })
        });
        Self { path, facts, origin }
    }

    pub fn identity(&self) -> Option<(u64, u64)> {
        self.facts.ok().map(|facts| facts.identity)
    }

    pub fn shares_device(&self, facts: &Facts) -> bool {
        self.identity().is_some_and(|(device, _)| device == facts.identity.0)
    }

    /// Call it after the scan: an answer about a place that has been swapped is worth nothing.
    pub fn report(&self) -> PlaceReport {
        let reason = match self.facts {
            Err(Errno::NOENT | Errno::NOTDIR) => Some("target_unavailable:vanished".into()),
            Err(Errno::ACCESS) => Some("target_unavailable:denied".into()),
            Err(_) => Some("target_unavailable:error".into()),
            Ok(before) if Facts::at(&self.path).is_ok_and(|now| now.identity == before.identity) => None,
            Ok(_) => Some(format!("target_identity_changed:{}", String::from_utf8_lossy(&self.path))),
        };
        PlaceReport {
            identity: self.identity(),
            on_root_filesystem: self.origin.as_ref().is_some_and(|origin| origin.on_root_mount),
            hits: Vec::new(),
            reasons: reason.into_iter().collect(),
        }
    }
}
