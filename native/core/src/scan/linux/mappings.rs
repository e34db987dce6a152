use super::map_query::each_mapped_file;
use super::parse::{lines, maps::Mapping};
use super::procfs::{Failure, Read, read_on};
use super::sight::Sight;
use super::task::Task;
use crate::scan::Kind;

impl Task<'_> {
    pub fn check_mappings(&mut self, sight: &Sight) {
        let Some(maps) = self.note("maps", self.folder.file("maps")) else { return };
        let queried = each_mapped_file(&maps, |mapping| {
            self.hit(Kind::Maps, sight.place_mapping(mapping));
            self.scan.budget.admits()
        });
        if queried.is_err() {
            let outcome =
                read_on(&maps, Vec::new(), |_| false).and_then(|text| self.check_lines(sight, &text));
            self.note("maps", outcome);
        }
    }

    fn check_lines(&mut self, sight: &Sight, text: &[u8]) -> Read<()> {
        let (budget, mut last) = (self.scan.budget, None);
        for line in lines(text).take_while(|_| budget.admits()) {
            let mapping = Mapping::parse(line).ok_or(Failure::Error)?;
            if last.replace(mapping) == Some(mapping) {
                continue;
            }
            self.hit(Kind::Maps, sight.place_mapping(&mapping));
            if let Some(path) = mapping.path_with_newlines() {
                self.hit(Kind::Maps, sight.place_mapping(&Mapping { path: &path, ..mapping }));
            }
        }
        Ok(())
    }
}
