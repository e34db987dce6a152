//! Follows the kernel's allocation of ids, so that a holder cannot hide by forking and exiting.

use super::parse::{number, words};
use super::procfs::Folder;

/// The most that the kernel allows.
const PID_LIMIT: u32 = 1 << 22;
/// An id is allocated before its task shows in `/proc`, so the last few may be missing from a listing.
const MAYBE_UNBORN: u32 = 16;

pub struct PidCursor<'a> {
    proc: &'a Folder,
    last: u32,
    pid_max: u32,
    /// Containers fake `loadavg`. Then the id of a thread made for the purpose tells instead.
    trusts_loadavg: bool,
}

impl<'a> PidCursor<'a> {
    pub fn start(proc: &'a Folder) -> Option<Self> {
        let pid_max =
            proc.read_record("sys/kernel/pid_max").ok().and_then(|text| number(text.trim_ascii(), 10));
        let (before, probe, after) = (last_in_loadavg(proc), allocate_id()?, last_in_loadavg(proc));
        let trusts_loadavg =
            before.zip(after).is_some_and(|(before, after)| before < probe && probe <= after);
        Some(Self { proc, last: probe, pid_max: pid_max.unwrap_or(PID_LIMIT), trusts_loadavg })
    }

    pub fn just_before(&self) -> std::ops::Range<u32> {
        self.last.saturating_sub(MAYBE_UNBORN).max(1)..self.last
    }

    /// The ids allocated since the last call, oldest first.
    pub fn advance(&mut self) -> Option<Vec<u32>> {
        let now = if self.trusts_loadavg { last_in_loadavg(self.proc)? } else { allocate_id()? };
        let mut ids = allocated_between(std::mem::replace(&mut self.last, now), now, self.pid_max);
        if !self.trusts_loadavg {
            ids.pop();
        }
        Some(ids)
    }
}

fn allocated_between(last: u32, now: u32, pid_max: u32) -> Vec<u32> {
    if now >= last { (last + 1..=now).collect() } else { (last + 1..pid_max).chain(1..=now).collect() }
}

fn last_in_loadavg(proc: &Folder) -> Option<u32> {
    number(words(&proc.read_record("loadavg").ok()?).nth(4)?, 10).filter(|&id| id <= PID_LIMIT)
}

fn allocate_id() -> Option<u32> {
    let thread = std::thread::Builder::new().spawn(rustix::thread::gettid).ok()?;
    Some(thread.join().ok()?.as_raw_nonzero().get().cast_unsigned())
}
