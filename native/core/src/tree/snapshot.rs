use super::blocks::Layout;
use super::handle::{Kind, Stat};
use crate::path_bytes::to_path;
use crate::{Error, Result};
use std::ops::Range;
use std::path::PathBuf;

/// An index into [`Snapshot::folders`]. The root is 0.
pub type FolderId = usize;

/// A tree as one walk saw it. It holds no descriptor.
#[derive(Debug)]
pub struct Snapshot {
    pub(super) root: PathBuf,
    pub(super) folders: Vec<Folder>,
}

/// Something that would stop a removal halfway, or lead it out of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Mount,
    NotOurs,
    Frozen,
    InCloud,
    Unreadable,
    /// The caller asked the walk to stay out of it.
    Skipped,
}

#[derive(Debug)]
pub(super) struct Folder {
    pub parent: FolderId,
    pub depth: usize,
    pub name: Box<[u8]>,
    pub stat: Stat,
    /// Why the walk did not go in.
    pub unentered: Option<Obstacle>,
    /// Sorted by name.
    pub children: Range<FolderId>,
    pub files: Files,
}

/// Everything in a folder that is not a folder. One buffer holds all the names, to spare a million allocations.
#[derive(Debug, Default)]
pub(super) struct Files {
    text: Vec<u8>,
    entries: Vec<(Stat, [u32; 3])>,
    /// One for each entry, or none where blocks were not mapped.
    layouts: Vec<Option<Layout>>,
}

#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub name: &'a [u8],
    pub link_target: &'a [u8],
    pub stat: &'a Stat,
    pub layout: Option<&'a Layout>,
}

/// A part of a snapshot. Paths are relative to its root, with `/` between names.
#[derive(Debug, Default)]
pub struct Selection {
    pub under: Vec<u8>,
    pub excluding: Vec<Vec<u8>>,
}

impl Files {
    pub fn push(&mut self, name: &[u8], link_target: &[u8], stat: Stat) {
        let bounds = [&[], name, link_target].map(|part| {
            self.text.extend_from_slice(part);
            u32::try_from(self.text.len()).expect("the entry limit keeps a folder's names under 4 GiB")
        });
        self.entries.push((stat, bounds));
    }

    /// Moves them to buffers of their exact size, and leaves these for the next folder.
    pub fn take(&mut self) -> Self {
        // Inode order lets a deletion read and write the inode table in sequence.
        self.entries.sort_unstable_by_key(|(stat, _)| stat.inode);
        Self { text: self.text.split_off(0), entries: self.entries.split_off(0), layouts: Vec::new() }
    }

    pub fn map_blocks(&mut self, layout_of: impl Fn(&[u8], &Stat) -> Option<Layout>) {
        let has_blocks = |file: &File| file.stat.kind == Kind::File && file.stat.allocated > 0;
        self.layouts =
            self.iter().map(|file| has_blocks(&file).then(|| layout_of(file.name, file.stat))?).collect();
    }

    /// All the names and the targets of links, end to end.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = File<'_>> {
        self.entries.iter().enumerate().map(|(index, (stat, bounds))| {
            let layout = self.layouts.get(index).and_then(Option::as_ref);
            let [start, middle, end] = bounds.map(|offset| offset as usize);
            File { name: &self.text[start..middle], link_target: &self.text[middle..end], stat, layout }
        })
    }

    pub fn contains(&self, name: &[u8]) -> bool {
        // The names are far smaller than the entries, and one search of them rules out nearly every folder.
        memchr::memmem::find(&self.text, name).is_some() && self.iter().any(|file| file.name == name)
    }
}

impl Folder {
    pub fn is_empty(&self) -> bool {
        self.children.is_empty() && self.files.iter().len() == 0
    }
}

impl Snapshot {
    pub fn entry_count(&self) -> usize {
        self.folders.iter().map(|folder| 1 + folder.files.iter().len()).sum()
    }

    /// Stops counting at the limit.
    pub fn has_at_most(&self, entries: usize) -> bool {
        let spend = |room: usize, folder: &Folder| room.checked_sub(1 + folder.files.iter().len());
        self.folders.iter().try_fold(entries, spend).is_some()
    }

    pub(super) fn child(&self, parent: FolderId, name: &[u8]) -> Option<FolderId> {
        let children = self.folders[parent].children.clone();
        let index =
            self.folders[children.clone()].binary_search_by(|folder| (*folder.name).cmp(name)).ok()?;
        Some(children.start + index)
    }

    pub(super) fn locate(&self, relative: &[u8]) -> Result<FolderId> {
        names(relative).try_fold(0, |id, name| self.child(id, name)).ok_or_else(|| {
            Error::io("find", &self.root.join(to_path(relative)))(std::io::ErrorKind::NotFound)
        })
    }

    /// The selected folders, each before its children. An excluded path that is not there excludes nothing.
    pub(super) fn select(&self, selection: &Selection) -> Result<Vec<FolderId>> {
        let mut excluded: Vec<_> =
            selection.excluding.iter().filter_map(|path| self.locate(path).ok()).collect();
        excluded.sort_unstable();
        Ok(self.descend(self.locate(&selection.under)?, |id| excluded.binary_search(&id).is_err()))
    }

    /// `top` and the folders below it, as far as `enter` allows.
    pub(super) fn descend(&self, top: FolderId, mut enter: impl FnMut(FolderId) -> bool) -> Vec<FolderId> {
        let mut found = vec![top];
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            found.extend(self.folders[id].children.clone().filter(|&child| enter(child)));
            next += 1;
        }
        found
    }

    /// The path of a name in a folder, or of the folder itself if the name is empty.
    pub(super) fn relative_path(&self, id: FolderId, name: &[u8]) -> Vec<u8> {
        relative_path(&self.folders, id, name)
    }

    pub(super) fn full_path(&self, id: FolderId, name: &[u8]) -> PathBuf {
        self.root.join(to_path(&self.relative_path(id, name)))
    }
}

pub(super) fn relative_path(folders: &[Folder], mut id: FolderId, name: &[u8]) -> Vec<u8> {
    let mut parts = Vec::with_capacity(folders[id].depth + 1);
    parts.extend((!name.is_empty()).then_some(name));
    while id != 0 {
        parts.push(&folders[id].name);
        id = folders[id].parent;
    }
    parts.reverse();
    parts.join(&b'/')
}

pub(super) fn names(relative: &[u8]) -> impl Iterator<Item = &[u8]> {
    relative.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
}
