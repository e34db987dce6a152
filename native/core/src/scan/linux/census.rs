//! Reads every process, and then every id allocated meanwhile, until no new one appears.

use super::identity::read_stat;
use super::pid_cursor::PidCursor;
use super::procfs::Failure;
use super::reading::Reading;
use super::{Scan, process};
use crate::scan::parallel;
use rustix::path::DecInt;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

const EXIT_POLL: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Census {
    pub readings: BTreeMap<u32, Reading>,
    pub passes: Vec<u32>,
    held_places: HashSet<usize>,
}

impl Census {
    /// The error is the reason why the census is incomplete.
    pub fn take(&mut self, scan: &Scan) -> Result<(), &'static str> {
        let mut cursor = PidCursor::start(&scan.proc).ok_or("enumeration_error")?;
        let listed = scan.proc.numbers().map_err(|_| "enumeration_error")?;
        let unlisted: Vec<_> = cursor.just_before().filter(|id| !listed.contains(id)).collect();
        self.pass(scan, &listed, true)?;
        self.read(scan, &unlisted, false);
        let mut has_retried = false;
        while scan.budget.admits() && self.held_places.len() < scan.views.places.len() {
            let ids = cursor.advance().ok_or("enumeration_error")?;
            if ids.is_empty() {
                if std::mem::replace(&mut has_retried, true) || !self.retry_refused(scan) {
                    self.await_exits(scan);
                    break;
                }
            } else if self.passes.len() < scan.request.max_passes {
                self.pass(scan, &ids, false)?;
            } else {
                return Err("enumeration_churn");
            }
        }
        Ok(())
    }

    fn pass(&mut self, scan: &Scan, ids: &[u32], were_listed: bool) -> Result<(), &'static str> {
        let (known, limit) = (self.readings.len(), scan.request.max_pids);
        self.read(scan, if were_listed { &ids[..ids.len().min(limit)] } else { ids }, were_listed);
        self.passes.push(u32::try_from(self.readings.len() - known).unwrap_or(u32::MAX));
        let is_over = self.readings.len() > limit || were_listed && ids.len() > limit;
        if is_over { Err("enumeration_truncated") } else { Ok(()) }
    }

    fn read(&mut self, scan: &Scan, ids: &[u32], were_listed: bool) {
        let read_thread_of = |pid| self.readings.get(&pid)?.read_thread;
        let read = |&id: &u32| {
            let reading = scan.budget.admits().then(|| process::read(scan, id, read_thread_of))?;
            // An id that was never seen alive is not part of the population.
            (were_listed || reading.owner.is_some() || reading.exited != [id] || !reading.hits.is_empty())
                .then_some(reading)
        };
        // New ids go in order: a parent that has gone by the time we look has left its child behind it.
        let readings =
            if were_listed { parallel::filter_map(ids, read) } else { ids.iter().filter_map(read).collect() };
        for reading in readings {
            self.held_places.extend(reading.hits.iter().map(|hit| hit.place));
            let pid = reading.label.pid;
            self.readings.entry(pid).or_insert_with(|| Reading::of(pid)).absorb(reading);
        }
    }

    /// A process is unreadable for a moment while it starts a program, and one that has ended is no reason.
    fn retry_refused(&mut self, scan: &Scan) -> bool {
        let mut refused = Vec::new();
        for (&pid, reading) in self.readings.iter_mut().filter(|(_, reading)| !reading.refusals.is_empty()) {
            reading.refusals.clear();
            refused.push(pid);
        }
        self.read(scan, &refused, true);
        !refused.is_empty()
    }

    /// An exiting task cannot fork, so this can wait until the ids have stopped moving.
    fn await_exits(&mut self, scan: &Scan) {
        for reading in self.readings.values_mut() {
            for id in std::mem::take(&mut reading.exiting) {
                while let Ok(task) = scan.proc.folder(DecInt::new(id))
                    && read_stat(&task).is_ok_and(|stat| stat.is_exiting() && !stat.is_dead())
                    // It lets go of its folders last, and may then linger: a namespace's init waits for all in it.
                    && task.link("cwd") != Err(Failure::Gone)
                    && scan.budget.admits()
                {
                    std::thread::sleep(EXIT_POLL);
                }
                if !reading.exited.contains(&id) {
                    reading.exited.push(id);
                }
            }
        }
    }
}
