use super::mount_table::MountTable;
use super::parse::number;
use super::procfs::Folder;
use crate::scan::Host;
use rustix::thread::{CapabilitySet, capabilities};
use std::path::Path;

/// The kernel gives the first PID namespace this fixed inode.
const INITIAL_PID_NAMESPACE: &[u8] = b"pid:[4026531836]";
const CONTAINER_MARKERS: [&str; 4] =
    ["/.dockerenv", "/run/.containerenv", "/run/systemd/container", "/run/host/container-manager"];
const CONTAINER_VARIABLES: [&str; 2] = ["container", "KUBERNETES_SERVICE_HOST"];

pub fn reads_every_process() -> bool {
    rustix::process::geteuid().is_root()
        && capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::SYS_PTRACE))
}

pub fn describe(proc: &Folder, mounts: &MountTable) -> Host {
    let hides = |(name, value): (&[u8], Vec<u8>)| name == b"hidepid" && value != b"0" && value != b"off";
    let proc_mount = mounts.holding(b"/proc").filter(|mount| mount.filesystem == b"proc");
    let pid1_mounts = proc.link("1/ns/mnt").ok();
    let release = proc.read_record("sys/kernel/osrelease").unwrap_or_default().to_ascii_lowercase();
    let own_pid = proc.link("self").ok().and_then(|text| number::<u32>(&text, 10));
    Host {
        pid1_name: proc.read_record("1/comm").ok().map(|name| name.trim_ascii_end().to_vec()),
        proc_mounts: mounts.0.iter().map(|mount| u32::from(mount.point == b"/proc")).sum(),
        mountinfo: "ok",
        proc_is_ours: proc_mount.is_some() && own_pid == Some(std::process::id()),
        hides_processes: proc_mount.is_some_and(|mount| mount.options().any(hides)) && !reads_every_process(),
        // A kernel without PID namespaces has no such link, and only the one namespace.
        initial_pid_namespace: match proc.link("self/ns/pid") {
            Ok(namespace) => namespace == INITIAL_PID_NAMESPACE,
            Err(failure) => failure == super::Failure::Gone && proc.link("self/ns/mnt").is_ok(),
        },
        pid1_namespace_readable: pid1_mounts.is_some(),
        pid1_shares_mounts: pid1_mounts.is_some() && pid1_mounts == proc.link("self/ns/mnt").ok(),
        wsl: memchr::memmem::find(&release, b"microsoft").is_some(),
        container_marker: CONTAINER_MARKERS.iter().any(|marker| Path::new(marker).exists())
            || CONTAINER_VARIABLES.iter().any(|name| std::env::var_os(name).is_some()),
    }
}
