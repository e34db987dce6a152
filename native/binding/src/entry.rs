use crate::job::{Job, spawn, to_js};
use coppice_core::{entry, path_bytes::to_path};
use napi::bindgen_prelude::{AsyncTask, Buffer};
use napi_derive::napi;
use std::path::PathBuf;
use std::time::Duration;

/// Rejects with `ETIMEDOUT` at the deadline, which all folders in `place` share while one of them hangs.
#[napi(ts_return_type = "Promise<void>")]
pub fn try_listing(folder: Buffer, place: Buffer, deadline_ms: u32) -> AsyncTask<Job<()>> {
    let (folder, place) = (to_path(&folder), to_path(&place));
    spawn(move || entry::try_listing(&folder, &place, Duration::from_millis(deadline_ms.into())))
}

/// Whether the system will now fail a read that would download a file.
#[napi(catch_unwind)]
pub fn refuse_downloads() -> bool {
    coppice_core::cloud::refuse_downloads()
}

#[napi(catch_unwind)]
pub fn rename_without_replacing(from: Buffer, to: Buffer) -> napi::Result<()> {
    entry::rename_without_replacing(&to_path(&from), &to_path(&to)).map_err(to_js)
}

/// The time is in decimal, since it passes 2^53.
#[napi(catch_unwind)]
pub fn set_modified(path: Buffer, time_ns: String) -> napi::Result<()> {
    let time_ns =
        time_ns.parse().map_err(|_| napi::Error::from_reason(format!("{time_ns} is not a time")))?;
    entry::set_modified(&to_path(&path), time_ns).map_err(to_js)
}

/// Each path ends with a NUL.
#[napi(ts_return_type = "Promise<void>")]
pub fn sync_entries(paths: Buffer) -> AsyncTask<Job<()>> {
    let paths = split_paths(&paths);
    spawn(move || entry::sync(&paths))
}

/// Each path ends with a NUL.
#[napi(ts_return_type = "Promise<(string | null)[]>")]
pub fn hash_files(paths: Buffer) -> AsyncTask<Job<Vec<Option<String>>>> {
    let paths = split_paths(&paths);
    spawn(move || coppice_core::tree::hash_files(&paths))
}

fn split_paths(paths: &[u8]) -> Vec<PathBuf> {
    paths.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(to_path).collect()
}
