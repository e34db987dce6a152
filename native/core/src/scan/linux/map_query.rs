//! Lists mapped files with `PROCMAP_QUERY` (Linux 6.11), at a fraction of what the text of `maps` costs the kernel.
#![expect(unsafe_code, reason = "rustix has no wrapper for this ioctl")]

use super::parse::maps::Mapping;
use rustix::fd::OwnedFd;
use rustix::io::{Errno, Result};
use rustix::ioctl::{Opcode, Updater, ioctl, opcode};

const PROCMAP_QUERY: Opcode = opcode::read_write::<Query>(b'f', 17);
const COVERING_OR_NEXT: u64 = 0x10;
const FILE_BACKED: u64 = 0x20;
const WRITABLE: u64 = 0x2;
const NAME_BYTES: u32 = 4096;

/// The kernel's `struct procmap_query`.
#[repr(C)]
#[derive(Default, Clone, Copy)]
struct Query {
    size: u64,
    flags: u64,
    address: u64,
    start: u64,
    end: u64,
    access: u64,
    page_bytes: u64,
    offset: u64,
    inode: u64,
    device: [u32; 2],
    name_bytes: u32,
    build_id_bytes: u32,
    name_address: u64,
    build_id_address: u64,
}

const _: () = assert!(size_of::<Query>() == 104);

/// Stops early when `visit` gives false. After an error, read the text instead: the kernel is older, or a
/// path is too long for this call.
pub fn each_mapped_file(maps: &OwnedFd, mut visit: impl FnMut(&Mapping) -> bool) -> Result<()> {
    let mut name = [0; NAME_BYTES as usize];
    let mut last = Query::default();
    loop {
        // A name costs more than the rest of an answer. A library ends in its data, so expect a new one then.
        let expects_name = last.access & WRITABLE != 0;
        let Some(mut next) = query(maps, last.end, expects_name.then_some(&mut name))? else { break };
        if !next.continues(&last) {
            if !expects_name {
                let Some(named) = query(maps, next.start, Some(&mut name))? else { break };
                next = named;
            }
            let path = &name[..next.name_bytes.saturating_sub(1) as usize];
            if !visit(&Mapping { device: next.device.into(), inode: next.inode, path }) {
                break;
            }
        }
        last = next;
    }
    Ok(())
}

impl Query {
    /// A library is several segments of one open file, side by side, and one name serves them all.
    fn continues(&self, last: &Self) -> bool {
        (self.start, self.device, self.inode) == (last.end, last.device, last.inode)
            && self.offset > last.offset
    }
}

/// The first file that is mapped at or above the address.
fn query(
    maps: &OwnedFd,
    address: u64,
    name: Option<&mut [u8; NAME_BYTES as usize]>,
) -> Result<Option<Query>> {
    let mut query = Query {
        size: size_of::<Query>() as u64,
        flags: COVERING_OR_NEXT | FILE_BACKED,
        address,
        name_bytes: if name.is_some() { NAME_BYTES } else { 0 },
        name_address: name.map_or(0, |name| name.as_mut_ptr().expose_provenance() as u64),
        ..Query::default()
    };
    // SAFETY: the opcode takes this structure, and the name's buffer has the stated size and outlives the call.
    match unsafe { ioctl(maps, Updater::<PROCMAP_QUERY, _>::new(&mut query)) } {
        Ok(()) => Ok(Some(query)),
        Err(Errno::NOENT) => Ok(None),
        Err(errno) => Err(errno),
    }
}
