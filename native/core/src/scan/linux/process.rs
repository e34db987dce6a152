//! Reads one process: who it is, then each thread that has anything of its own.

use super::Scan;
use super::daemons;
use super::identity::Identity;
use super::kcmp::{Table, shares};
use super::procfs::{Failure, Folder};
use super::reading::{Owner, Reading};
use super::task::{Task, Wanted};
use crate::scan::arguments;
use rustix::path::DecInt;

/// `id` may be that of a new thread. `read_thread_of` gives a thread of a process that has been read already.
pub fn read(scan: &Scan, id: u32, read_thread_of: impl Fn(u32) -> Option<u32>) -> Reading {
    let (folder, identity) = match open(&scan.proc, id) {
        Ok(found) => found,
        Err(Failure::Gone) => return Reading { exited: vec![id], vanished: 1, ..Reading::of(id) },
        Err(failure) => {
            return Reading {
                faults: vec![format!("identity_{}:{id}", failure.outcome())],
                ..Reading::of(id)
            };
        }
    };
    let pid = identity.status.group;
    if pid == scan.own_pid && scan.request.skip_self {
        return Reading { owner: Some(Owner::Us), ..Reading::of(pid) };
    }
    let mut reading = Reading::of(pid);
    if pid == id {
        read_process(scan, &folder, &identity, &mut reading);
    } else if let Some(thread) = read_thread_of(pid) {
        reading.read_thread = Some(thread);
        let wanted = wanted(scan, &reading, id);
        read_task(scan, &folder, &identity, wanted, &mut reading);
    } else if let Ok((folder, identity)) = open(&scan.proc, pid) {
        read_process(scan, &folder, &identity, &mut reading);
    }
    if !reading.hits.is_empty() {
        name_holder(&folder, &identity, &mut reading);
    }
    if !reading.refusals.is_empty() || reading.daemon_role.is_some() {
        reading.label.exe = folder.link("exe").ok();
        reading.label.cgroup = daemons::read_cgroup(&folder);
    }
    reading
}

fn read_process(scan: &Scan, folder: &Folder, leader: &Identity, reading: &mut Reading) {
    let (uids, name) = (leader.status.uids, &leader.stat.name);
    reading.label.name.clone_from(name);
    reading.owner = Some(match uids {
        _ if uids.contains(&scan.uid) => Owner::Us,
        [0, ..] => Owner::Root,
        _ => Owner::Other,
    });
    if leader.stat.is_kernel_thread() {
        return;
    }
    // Root reads every user's processes, so each user's session daemons are exempt for it too.
    if uids == [uids[0]; 4] && scan.may_read(uids) && daemons::has_daemon_name(name) {
        reading.daemon_role =
            daemons::read_cgroup(folder).and_then(|unit| daemons::role(name, &unit, uids[0]));
        reading.role_mismatch = reading.daemon_role.is_none();
        if reading.daemon_role.is_some() {
            return;
        }
    }
    reading.scanned = scan.may_read(uids);
    read_task(scan, folder, leader, Wanted::EVERYTHING, reading);
    // A thread made after the leader counted them has a new id, and the next pass reads it.
    let is_alone = leader.stat.threads == 1 && reading.read_thread.is_some();
    if !is_alone && (reading.scanned || reading.read_thread.is_none()) {
        read_other_threads(scan, folder, reading);
    }
}

fn read_other_threads(scan: &Scan, folder: &Folder, reading: &mut Reading) {
    let pid = reading.label.pid;
    let (threads, ids) = match folder.folder("task").and_then(|threads| Ok((threads.numbers()?, threads))) {
        Ok((ids, threads)) => (threads, ids),
        Err(Failure::Gone) => return,
        Err(failure) => return reading.faults.push(format!("threads_{}:{pid}", failure.outcome())),
    };
    for id in ids.into_iter().filter(|&id| id != pid).take_while(|_| scan.budget.admits()) {
        let wanted = wanted(scan, reading, id);
        // One refusal speaks for the whole process.
        if !reading.refusals.is_empty() || !reading.scanned && reading.read_thread.is_some() {
            return;
        }
        if wanted.is_nothing() {
            continue;
        }
        match open(&threads, id) {
            Ok((thread, identity)) if identity.status.group == pid => {
                read_task(scan, &thread, &identity, wanted, reading);
            }
            Ok(_) => reading.faults.push(format!("pid_reuse:{pid}")),
            Err(Failure::Gone) => {
                reading.exited.push(id);
                reading.vanished += 1;
            }
            Err(failure) => reading.faults.push(format!("identity_{}:{pid}:{id}", failure.outcome())),
        }
    }
}

fn wanted(scan: &Scan, reading: &Reading, id: u32) -> Wanted {
    let Some(read) = reading.read_thread else { return Wanted::EVERYTHING };
    // The call takes ids of our own namespace, which those of a borrowed `/proc` are not.
    let is_own = |table| !(scan.proc_is_ours && shares(table, read, id));
    Wanted { process: false, folders: is_own(Table::Folders), descriptors: is_own(Table::Descriptors) }
}

/// Reads a task between two looks at its identity. What failed counts only if it is still the same live task.
fn read_task(scan: &Scan, folder: &Folder, before: &Identity, wanted: Wanted, reading: &mut Reading) {
    let (pid, id, uids) = (before.status.group, before.status.id, before.status.uids);
    if before.stat.is_dead() {
        return reading.exited.push(id);
    }
    if wanted.is_nothing() {
        return;
    }
    let mut task = Task { scan, folder, identity: before, reading, failures: Vec::new() };
    if scan.may_read(uids) {
        task.read(wanted);
    } else if wanted.process {
        task.read_public();
    }
    let failures = task.failures;
    let is_mixed = !scan.may_read(uids) && uids.contains(&scan.uid);
    if !scan.may_read(uids) && !is_mixed && failures.is_empty() {
        reading.read_thread.get_or_insert(id);
        return;
    }
    let suffix = if id == pid { pid.to_string() } else { format!("{pid}:{id}") };
    match Identity::read(folder, id) {
        Err(Failure::Gone) => {
            reading.exited.push(id);
            reading.vanished += 1;
        }
        Err(failure) => reading.faults.push(format!("identity_{}:{suffix}", failure.outcome())),
        Ok(after) if after.stat.start_ticks != before.stat.start_ticks => {
            reading.faults.push(format!("pid_reuse:{pid}"));
        }
        Ok(after) if after.stat.is_dead() => reading.exited.push(id),
        Ok(after) if after.stat.is_exiting() => reading.exiting.push(id),
        Ok(after) if after.status.uids != uids => reading.faults.push(format!("credential_transition:{pid}")),
        Ok(_) => {
            reading.read_thread.get_or_insert(id);
            if is_mixed {
                reading.refusals.push(format!("mixed_credentials:{pid}"));
            }
            for (source, failure) in failures {
                let reasons =
                    if failure == Failure::Denied { &mut reading.refusals } else { &mut reading.faults };
                reasons.push(format!("{source}_{}:{suffix}", failure.outcome()));
            }
        }
    }
}

fn name_holder(folder: &Folder, identity: &Identity, reading: &mut Reading) {
    // A dead leader has no command line.
    let source = reading.read_thread.map_or("cmdline".into(), |id| format!("task/{id}/cmdline"));
    let text = folder.read_record(source).unwrap_or_default();
    let command = arguments::display(&text.split(|&byte| byte == 0).collect::<Vec<_>>());
    for hit in &mut reading.hits {
        hit.command.clone_from(if command.is_empty() { &identity.stat.name } else { &command });
    }
}

fn open(parent: &Folder, id: u32) -> Result<(Folder, Identity), Failure> {
    let folder = parent.folder(DecInt::new(id))?;
    let identity = Identity::read(&folder, id)?;
    Ok((folder, identity))
}
