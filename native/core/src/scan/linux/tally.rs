//! Turns the readings into a report.

use super::Scan;
use super::census::Census;
use super::place::{Match, Place};
use super::reading::{Owner, Reading};
use crate::scan::{Counts, Daemon, Gap, Hit, Kind, Report};
use std::collections::HashSet;

pub fn tally(scan: &Scan, census: Census) -> Report {
    let places = scan.views.places.iter().map(Place::report).collect();
    let mut report = Report { places, passes: census.passes, ..Report::default() };
    let mut hits = ownerless(Kind::Mount, scan.views.own.mounted.clone());
    for reading in census.readings.into_values() {
        count(&reading, &mut report.counts);
        hits.extend(reading.hits);
        for (place, reason) in reading.unsettled {
            report.places[place].reasons.push(reason);
        }
        if let Some(role) = reading.daemon_role {
            report.daemons.push(Daemon { process: reading.label, role });
        } else if !(reading.faults.is_empty() && reading.refusals.is_empty()) {
            let (refused, reasons) = (reading.faults.is_empty(), [reading.refusals, reading.faults].concat());
            report.gaps.push(Gap { process: reading.label, reasons, refused });
        }
    }
    hits.extend(ownerless(Kind::Socket, scan.sockets.in_places()));
    // A mount is reported once, not for each process that sees it, and a socket's owner comes before nobody.
    let mut seen = HashSet::new();
    for hit in hits {
        if !matches!(hit.kind, Kind::Mount | Kind::Socket)
            || seen.insert((hit.place, hit.kind, hit.evidence.clone()))
        {
            report.places[hit.place].hits.push(hit);
        }
    }
    report
}

fn ownerless(kind: Kind, found: Vec<Match>) -> Vec<Hit> {
    let hit =
        |Match { place, path }| Hit { place, pid: 0, tid: None, kind, evidence: path, command: Vec::new() };
    found.into_iter().map(hit).collect()
}

fn count(reading: &Reading, counts: &mut Counts) {
    counts.total += 1;
    counts.same_user += u32::from(reading.owner == Some(Owner::Us));
    counts.root += u32::from(reading.owner == Some(Owner::Root));
    counts.other_user += u32::from(reading.owner == Some(Owner::Other));
    counts.scanned += u32::from(reading.scanned);
    counts.exited += u32::try_from(reading.exited.len()).unwrap_or(0);
    counts.vanished += reading.vanished;
    counts.role_mismatch += u32::from(reading.role_mismatch);
    counts.other_mount_namespace += u32::from(reading.other_mount_namespace);
}
