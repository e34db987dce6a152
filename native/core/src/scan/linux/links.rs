//! A task's working folder, root, program and descriptors.

use super::by_inode;
use super::facts::Facts;
use super::parse::{lines, number};
use super::place::Match;
use super::procfs::{Failure, Folder, Read, link_buffer};
use super::sight::Sight;
use super::sockets::place_socket;
use super::task::Task;
use crate::own_descriptor::is_marked;
use crate::scan::Kind;
use rustix::fs::OFlags;
use rustix::path::DecInt;

impl Task<'_> {
    pub fn check_cwd(&mut self, sight: &Sight, text: &Read<Vec<u8>>) {
        let hits_before = self.reading.hits.len();
        self.check_link(sight, Kind::Cwd, text);
        // The path of a folder on a detached mount starts at that mount, so it proves nothing.
        if self.reading.hits.len() == hits_before
            && let Ok(facts) = Facts::behind(self.folder, b"cwd")
            && facts.mount.is_some_and(|id| !sight.knows_mount(id))
            && sight.views.places.iter().any(|place| place.shares_device(&facts))
            && let Ok(places) = by_inode::climb(self.folder, b"cwd", &sight.views.places, self.scan.budget)
        {
            self.hit_by_inode(Kind::Cwd, places);
        }
    }

    /// For the links that are named as their kind is.
    pub fn check_link(&mut self, sight: &Sight, kind: Kind, text: &Read<Vec<u8>>) {
        let text = text.as_deref().map_err(|&failure| failure);
        let found = self.place(sight, kind, self.folder, kind.name().as_bytes(), text);
        let found = self.note(kind.name(), found);
        self.hit(kind, found.unwrap_or_default());
    }

    pub fn check_descriptors(&mut self, sight: &Sight) {
        let listing = self.folder.folder("fd").and_then(|table| Ok((table.numbers()?, table)));
        let Some((descriptors, table)) = self.note("fd_list", listing) else { return };
        let (budget, mut buffer, mut sockets) = (self.scan.budget, link_buffer(), Vec::new());
        for descriptor in descriptors.into_iter().take_while(|_| budget.admits()) {
            let name = DecInt::new(descriptor);
            let text = table.link_into(name.as_c_str(), &mut buffer);
            sockets.extend(text.ok().and_then(socket_inode));
            if text == Err(Failure::TooLong) && self.is_addons(&table, descriptor, text) {
                continue;
            }
            match self.place(sight, Kind::Fd, &table, name.as_bytes(), text) {
                Ok(found) if found.is_empty() || self.is_addons(&table, descriptor, text) => {}
                Ok(found) => self.hit(Kind::Fd, found),
                Err(Failure::Gone) => self.reading.vanished += 1,
                Err(failure) => return self.failures.push(("fd", failure)),
            }
        }
        if !sockets.is_empty()
            && let Some(bound) = self.note("sockets", self.scan.sockets.of(self.folder, sight))
        {
            for path in sockets.iter().filter_map(|inode| bound.get(inode)) {
                self.hit(Kind::Socket, place_socket(self.folder, sight, path));
            }
        }
    }

    fn place(
        &mut self,
        sight: &Sight,
        kind: Kind,
        folder: &Folder,
        link: &[u8],
        text: Read<&[u8]>,
    ) -> Read<Vec<Match>> {
        if text == Err(Failure::TooLong) {
            self.settle_long_path(kind, folder, link)?;
            return Ok(Vec::new());
        }
        match sight.place_link(text?, || Facts::behind(folder, link)).map_err(Failure::from) {
            Err(Failure::Error | Failure::TooLong) => {
                self.reading.faults.push(format!("mnt_ns_path_unverified:{}", self.reading.label.pid));
                Ok(Vec::new())
            }
            outcome => outcome,
        }
    }

    fn settle_long_path(&mut self, kind: Kind, folder: &Folder, link: &[u8]) -> Read<()> {
        let (places, budget) = (&self.scan.views.places, self.scan.budget);
        let facts = Facts::behind(folder, link)?;
        if facts.is_folder()
            && let Ok(found) = by_inode::climb(folder, link, places, budget)
        {
            self.hit_by_inode(kind, found);
            return Ok(());
        }
        for (index, place) in places.iter().enumerate() {
            match by_inode::search(place, facts.identity, budget) {
                Ok(true) => self.hit_by_inode(kind, vec![index]),
                // A deleted file is in no listing, and its path is the only other witness.
                Ok(false) if !(facts.is_unlinked && place.shares_device(&facts)) => {}
                _ => self
                    .reading
                    .unsettled
                    .push((index, format!("long_path_unsettled:{}", self.reading.label.pid))),
            }
        }
        Ok(())
    }

    fn hit_by_inode(&mut self, kind: Kind, found: Vec<usize>) {
        let kind = match kind {
            Kind::Cwd => Kind::CwdInode,
            Kind::Root => Kind::RootInode,
            Kind::Exe => Kind::ExeInode,
            _ => Kind::FdInode,
        };
        let places = &self.scan.views.places;
        self.hit(kind, found.into_iter().map(|place| Match { place, path: places[place].path.clone() }));
    }

    /// A child of ours has copies of the addon's descriptors until it starts its program.
    fn is_addons(&self, table: &Folder, descriptor: u32, text: Read<&[u8]>) -> bool {
        if ![self.identity.status.group, self.identity.stat.parent].contains(&self.scan.own_pid) {
            return false;
        }
        let info = self.folder.read_record(format!("fdinfo/{descriptor}")).unwrap_or_default();
        let flags = lines(&info).find_map(|line| number(line.strip_prefix(b"flags:")?.trim_ascii(), 8));
        // Another job of the addon may have closed it meanwhile, and its number been used again.
        flags.is_none_or(|flags| is_marked(OFlags::from_bits_retain(flags)))
            || table.link_into(DecInt::new(descriptor), &mut link_buffer()) != text
    }
}

fn socket_inode(text: &[u8]) -> Option<u64> {
    number(text.strip_prefix(b"socket:[")?.strip_suffix(b"]")?, 10)
}
