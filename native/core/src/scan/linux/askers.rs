//! Whoever asks about a folder names it too, without using it.

use super::identity::read_stat;
use super::procfs::Folder;
use rustix::path::DecInt;

const MAX_ANCESTORS: usize = 1024;

pub struct Askers {
    /// Ours and our ancestors'. A fork of one of them, such as a subshell, has the same.
    command_lines: Vec<Vec<u8>>,
    output_pipe: Option<Vec<u8>>,
}

impl Askers {
    pub fn find(proc: &Folder) -> Self {
        let parent = |task: &Folder| proc.folder(DecInt::new(read_stat(task).ok()?.parent)).ok();
        let lineage = std::iter::successors(proc.folder("self").ok(), parent).take(MAX_ANCESTORS);
        Self {
            command_lines: lineage.filter_map(|task| task.read_record("cmdline").ok()).collect(),
            output_pipe: proc.link("self/fd/1").ok().filter(|text| text.starts_with(b"pipe:")),
        }
    }

    /// The next stage of our pipeline counts as well: `check-path-use DIR | grep DIR`.
    pub fn include(&self, task: &Folder, command_line: &[u8]) -> bool {
        self.command_lines.iter().any(|known| known == command_line)
            || self.output_pipe.is_some() && task.link("fd/0").ok() == self.output_pipe
    }
}
