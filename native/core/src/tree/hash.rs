//! SHA-256 of many files at once.

use super::pool;
use crate::{Control, Result};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

const FILES_A_TASK: usize = 64;

/// In hex and in order, with `None` for a file that cannot be read.
pub fn hash_files(paths: &[PathBuf]) -> Result<Vec<Option<String>>> {
    let mut hashes = vec![None; paths.len()];
    let tasks: Vec<_> = paths.chunks(FILES_A_TASK).zip(hashes.chunks_mut(FILES_A_TASK)).collect();
    let threads = pool::thread_count(1).min(tasks.len()).max(1);
    pool::run(tasks, threads, &Control::default(), || {
        |(paths, hashes): (&[PathBuf], &mut [Option<String>]), _: &mut Vec<_>| {
            for (path, hash) in paths.iter().zip(hashes) {
                *hash = hash_file(path).ok();
            }
            Ok(())
        }
    })?;
    Ok(hashes)
}

fn hash_file(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}
