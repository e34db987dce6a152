use super::parse::{stat::Stat, status::Status};
use super::procfs::{Failure, Folder, Read};

/// Who a task is, read before and after its references.
#[derive(Debug)]
pub struct Identity {
    pub stat: Stat,
    pub status: Status,
}

impl Identity {
    /// Only a missing `stat` proves that the task is gone, so that is read last.
    pub fn read(task: &Folder, id: u32) -> Read<Self> {
        let status = task.read_record("status");
        let stat = read_stat(task)?;
        let status = match status.map(|text| Status::parse(&text)) {
            Ok(Some(status)) if status.id == id && stat.id == id && status.group != 0 => status,
            // A task that is being reaped has given up its ids.
            _ if stat.state == b'X' || read_stat(task) == Err(Failure::Gone) => return Err(Failure::Gone),
            Err(Failure::Denied) => return Err(Failure::Denied),
            _ => return Err(Failure::Error),
        };
        Ok(Self { stat, status })
    }
}

pub fn read_stat(task: &Folder) -> Read<Stat> {
    Stat::parse(&task.read_record("stat")?).ok_or(Failure::Error)
}
