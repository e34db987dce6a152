use super::Holders;
use crate::{Error, Result};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

const LISTENING: &str = "0A";

pub fn holders(port: u16) -> Result<Holders> {
    let mut sockets = Vec::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"].map(Path::new) {
        match listening_sockets(table, port) {
            // The kernel has no IPv6.
            Err(error) if error.kind() == io::ErrorKind::NotFound && table.ends_with("tcp6") => {}
            found => sockets.extend(found.map_err(Error::io("read", table))?),
        }
    }
    let mut holders = vec![Vec::new(); sockets.len()];
    if sockets.is_empty() {
        return Ok(holders);
    }
    for pid in super::super::list()?.into_iter().map(|process| process.pid) {
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        for link in descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()) {
            if let Some(index) = sockets.iter().position(|socket| *socket == link) {
                holders[index].push(pid);
            }
        }
    }
    Ok(holders)
}

/// Each as a descriptor's link names it.
fn listening_sockets(table: &Path, port: u16) -> io::Result<Vec<PathBuf>> {
    let suffix = format!(":{port:04X}");
    let mut sockets = Vec::new();
    for line in BufReader::new(File::open(table)?).lines().skip(1) {
        let line = line?;
        let fields: Vec<_> = line.split_whitespace().collect();
        // Listeners come first, and a busy machine has a great many connections after them.
        let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = fields[..] else { break };
        if local.ends_with(&suffix) {
            sockets.push(format!("socket:[{inode}]").into());
        }
    }
    Ok(sockets)
}
