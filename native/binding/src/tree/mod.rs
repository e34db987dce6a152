pub mod duplicates;
pub mod results;

use crate::control::Control;
use crate::job::{Job, spawn, to_js};
use coppice_core::path_bytes::to_path;
use coppice_core::{Error, tree};
use napi::bindgen_prelude::{AsyncTask, Buffer, Either, ToNapiValue, TypeName};
use napi_derive::napi;
use results::{
    TrackedComparison, TreeFile, TreeInstall, TreeLink, TreeStray, TreeSummary, TreeUsage, converted,
};
use std::sync::Arc;

const MOST_ENTRIES_AT_ONCE: usize = 2000;

type Answer<T> = Either<T, AsyncTask<Job<T>>>;

/// Paths are relative to the snapshot's root, with `/` between names.
#[napi]
pub struct TreeSnapshot(Option<Arc<tree::Snapshot>>);

#[napi(ts_return_type = "Promise<TreeSnapshot>")]
pub fn walk_tree(
    root: Buffer,
    skip: Vec<Buffer>,
    max_entries: i64,
    maps_blocks: bool,
    control: &Control,
) -> AsyncTask<Job<TreeSnapshot>> {
    let options =
        tree::WalkOptions { skip: owned(&skip), max_entries: max_entries.unsigned_abs(), maps_blocks };
    let (root, control) = (to_path(&root), control.0.clone());
    spawn(move || Ok(TreeSnapshot(Some(tree::walk(&root, &options, &control)?.into()))))
}

#[napi(ts_return_type = "Promise<boolean>")]
pub fn is_our_folder(folder: Buffer) -> AsyncTask<Job<bool>> {
    let folder = to_path(&folder);
    spawn(move || tree::is_ours(&folder))
}

#[napi(ts_return_type = "Promise<boolean>")]
pub fn stamps_hold(root: Buffer, stamps: Buffer, control: &Control) -> AsyncTask<Job<bool>> {
    let (root, stamps, control) = (to_path(&root), stamps.to_vec(), control.0.clone());
    spawn(move || Ok(tree::stamps_hold(&root, &stamps, &control)))
}

#[napi]
impl TreeSnapshot {
    #[napi(getter)]
    pub fn entries(&self) -> i64 {
        results::number(self.0.as_ref().map_or(0, |snapshot| snapshot.entry_count() as u64))
    }

    #[napi(catch_unwind, ts_return_type = "Buffer | null | Promise<Buffer | null>")]
    pub fn stamps(&self, unwatched: Vec<Buffer>, settled_ms: i64) -> napi::Result<Answer<Option<Buffer>>> {
        let unwatched = owned(&unwatched);
        self.answer(move |snapshot| {
            Ok(snapshot.stamps(unwatched, settled_ms.saturating_mul(1_000_000)).map(Into::into))
        })
    }

    /// Frees the memory now, since the garbage collector cannot see how large it is.
    #[napi]
    pub fn dispose(&mut self) {
        self.0 = None;
    }

    #[napi(catch_unwind, ts_return_type = "TreeSummary | Promise<TreeSummary>")]
    pub fn summarize(&self, under: Buffer, excluding: Vec<Buffer>) -> napi::Result<Answer<TreeSummary>> {
        let selection = selection(&under, &excluding);
        self.answer(move |snapshot| Ok(snapshot.summarize(&selection)?.into()))
    }

    #[napi(catch_unwind, ts_return_type = "Buffer[] | Promise<Buffer[]>")]
    pub fn find_folders(&self, under: Buffer, names: Vec<Buffer>) -> napi::Result<Answer<Vec<Buffer>>> {
        let (under, names) = (under.to_vec(), owned(&names));
        self.answer(move |snapshot| Ok(converted(snapshot.find_folders(&under, &names)?)))
    }

    #[napi(catch_unwind, ts_return_type = "Buffer[] | Promise<Buffer[]>")]
    pub fn find_repositories(
        &self,
        under: Buffer,
        excluding: Vec<Buffer>,
    ) -> napi::Result<Answer<Vec<Buffer>>> {
        let selection = selection(&under, &excluding);
        self.answer(move |snapshot| Ok(converted(snapshot.find_repositories(&selection)?)))
    }

    #[napi(catch_unwind, ts_return_type = "TreeFile[] | Promise<TreeFile[]>")]
    pub fn find_files(
        &self,
        folder_name: Buffer,
        endings: Vec<Buffer>,
    ) -> napi::Result<Answer<Vec<TreeFile>>> {
        let (folder_name, endings) = (folder_name.to_vec(), owned(&endings));
        self.answer(move |snapshot| Ok(converted(snapshot.find_files(&folder_name, &endings))))
    }

    #[napi(catch_unwind, ts_return_type = "TreeFile[] | Promise<TreeFile[]>")]
    pub fn list_files(&self, under: Buffer, excluding: Vec<Buffer>) -> napi::Result<Answer<Vec<TreeFile>>> {
        let selection = selection(&under, &excluding);
        self.answer(move |snapshot| Ok(converted(snapshot.list_files(&selection)?)))
    }

    #[napi(catch_unwind, ts_return_type = "TreeFile[] | Promise<TreeFile[]>")]
    pub fn list_folders(&self, under: Buffer, excluding: Vec<Buffer>) -> napi::Result<Answer<Vec<TreeFile>>> {
        let selection = selection(&under, &excluding);
        self.answer(move |snapshot| Ok(converted(snapshot.list_folders(&selection)?)))
    }

    #[napi(catch_unwind, ts_return_type = "TreeFile[] | Promise<TreeFile[]>")]
    pub fn find_by_name(&self, under: Buffer, parts: Vec<Buffer>) -> napi::Result<Answer<Vec<TreeFile>>> {
        let (under, parts) = (under.to_vec(), owned(&parts));
        self.answer(move |snapshot| Ok(converted(snapshot.find_by_name(&under, &parts)?)))
    }

    #[napi(catch_unwind, ts_return_type = "TreeStray[] | Promise<TreeStray[]>")]
    pub fn find_strays(&self, under: Buffer, install: TreeInstall) -> napi::Result<Answer<Vec<TreeStray>>> {
        let (under, install) = (under.to_vec(), install.into());
        self.answer(move |snapshot| Ok(converted(snapshot.find_strays(&under, &install)?)))
    }

    #[napi(catch_unwind, ts_return_type = "TreeLink[] | Promise<TreeLink[]>")]
    pub fn outward_links(&self, under: Buffer) -> napi::Result<Answer<Vec<TreeLink>>> {
        let under = under.to_vec();
        self.answer(move |snapshot| Ok(converted(snapshot.outward_links(&under)?)))
    }

    #[napi(ts_return_type = "Promise<TrackedComparison>")]
    pub fn compare_tracked(
        &self,
        index: Buffer,
        excluding: Vec<Buffer>,
        control: &Control,
    ) -> AsyncTask<Job<TrackedComparison>> {
        let (index, selection, control) = (index.to_vec(), selection(&[], &excluding), control.0.clone());
        self.query(move |snapshot| Ok(tree::compare_tracked(snapshot, &selection, &index, &control)?.into()))
    }

    #[napi(catch_unwind, ts_return_type = "TreeUsage | Promise<TreeUsage>")]
    pub fn measure_entries(&self, paths: Vec<Buffer>) -> napi::Result<Answer<TreeUsage>> {
        let paths = owned(&paths);
        self.answer(move |snapshot| snapshot.measure_entries(&paths).map(TreeUsage))
    }

    #[napi(ts_return_type = "Promise<void>")]
    pub fn delete_entries(&self, paths: Vec<Buffer>) -> AsyncTask<Job<()>> {
        let paths = owned(&paths);
        self.query(move |snapshot| snapshot.delete_entries(&paths))
    }

    #[napi(ts_return_type = "Promise<void>")]
    pub fn prepare_for_git(&self) -> AsyncTask<Job<()>> {
        self.query(tree::prepare_for_git)
    }

    #[napi(ts_return_type = "Promise<void>")]
    pub fn delete(
        &self,
        under: Buffer,
        path: Buffer,
        sparing: Vec<Buffer>,
        control: &Control,
    ) -> AsyncTask<Job<()>> {
        let sparing = owned(&sparing);
        let (under, path, control) = (under.to_vec(), to_path(&path), control.0.clone());
        self.query(move |snapshot| tree::delete(snapshot, &under, &path, &sparing, &control))
    }
}

impl TreeSnapshot {
    /// For work that reads only the snapshot. On a small one it takes less time than waking a thread does.
    fn answer<T: ToNapiValue + TypeName + Send + 'static>(
        &self,
        work: impl FnOnce(&tree::Snapshot) -> coppice_core::Result<T> + Send + 'static,
    ) -> napi::Result<Answer<T>> {
        match self.0.as_deref() {
            Some(snapshot) if snapshot.has_at_most(MOST_ENTRIES_AT_ONCE) => {
                work(snapshot).map(Either::A).map_err(to_js)
            }
            _ => Ok(Either::B(self.query(work))),
        }
    }

    fn query<T: ToNapiValue + TypeName + Send + 'static>(
        &self,
        work: impl FnOnce(&tree::Snapshot) -> coppice_core::Result<T> + Send + 'static,
    ) -> AsyncTask<Job<T>> {
        let snapshot = self.0.clone();
        spawn(move || work(snapshot.as_deref().ok_or(Error::Cancelled)?))
    }
}

fn selection(under: &[u8], excluding: &[Buffer]) -> tree::Selection {
    tree::Selection { under: under.to_vec(), excluding: owned(excluding) }
}

fn owned(buffers: &[Buffer]) -> Vec<Vec<u8>> {
    buffers.iter().map(|buffer| buffer.to_vec()).collect()
}
