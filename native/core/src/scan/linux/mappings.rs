use super::parse::{lines, maps::Mapping};
use super::procfs::Failure;
use super::sight::Sight;
use super::task::Task;
use crate::scan::Kind;

impl Task<'_> {
    pub fn check_mappings(&mut self, sight: &Sight) {
        let Some(text) = self.note("maps", self.folder.read("maps")) else { return };
        let (budget, mut last) = (self.scan.budget, None);
        for line in lines(&text).take_while(|_| budget.admits()) {
            let Some(mapping) = Mapping::parse(line) else {
                return self.failures.push(("maps", Failure::Error));
            };
            if !mapping.path.starts_with(b"/") || last.replace(mapping) == Some(mapping) {
                continue;
            }
            self.hit(Kind::Maps, sight.place_mapping(&mapping));
            if let Some(path) = mapping.path_with_newlines() {
                self.hit(Kind::Maps, sight.place_mapping(&Mapping { path: &path, ..mapping }));
            }
        }
    }
}
