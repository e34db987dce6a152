use super::{lines, number, split_once, words};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Status {
    pub id: u32,
    pub group: u32,
    /// Real, effective, saved and filesystem.
    pub uids: [u32; 4],
}

impl Status {
    /// Each field must be there once, and whole.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut values = [None; 4];
        for (key, value) in lines(text).filter_map(|line| split_once(line, b':')) {
            let slot = match key {
                b"Pid" => 0,
                b"Tgid" => 1,
                b"Uid" => 2,
                b"State" => 3,
                _ => continue,
            };
            if values[slot].replace(value.trim_ascii()).is_some() {
                return None;
            }
        }
        let [Some(id), Some(group), Some(uids), Some([_, ..])] = values else { return None };
        let uids: Vec<u32> = words(uids).map(|uid| number(uid, 10)).collect::<Option<_>>()?;
        Some(Self { id: number(id, 10)?, group: number(group, 10)?, uids: uids.try_into().ok()? })
    }
}
