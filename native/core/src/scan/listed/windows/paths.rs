//! One file has many names on Windows. The system gives us the one that starts with its device.

use crate::process::platform::check;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_FLAG_BACKUP_SEMANTICS, FILE_NAME_NORMALIZED,
    FILE_NAME_OPENED, GetFileInformationByHandle, GetFinalPathNameByHandleW, VOLUME_NAME_NT,
};

/// The longest path, in UTF-16 units, with room for its device.
pub const MAX_PATH_UNITS: u32 = 33_000;

/// Volume serial number and file index.
pub type Identity = (u64, u64);

pub fn identify(path: &Path) -> io::Result<Identity> {
    Ok(facts(&open(path)?)?.0)
}

/// As given, with its drive resolved, and from its device.
pub fn spellings(path: &Path) -> Vec<PathBuf> {
    let from_device = open(path).and_then(|file| device_path(&file));
    [Ok(path.to_owned()), path.canonicalize(), from_device].into_iter().flatten().collect()
}

/// In one case, with `/` between components, and without a prefix that only says how to parse the rest.
pub fn comparable(path: &Path) -> Vec<u8> {
    let fold = |character: char| match character.to_uppercase() {
        _ if character == '\\' => '/',
        // The filesystem maps one unit to one unit, so it leaves the likes of ß alone.
        mut upper if upper.len() == 1 => upper.next().unwrap_or(character),
        _ => character,
    };
    let text: String = path.to_string_lossy().chars().map(fold).collect();
    let plain = ["//?/", "//./", "/??/"].iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(&text);
    match plain.strip_prefix("//") {
        Some(share) => format!("/UNC/{share}"),
        None => format!("/{}", plain.trim_start_matches('/')),
    }
    .into_bytes()
}

/// To look at a share would contact its server, and to look at a pipe or a port would use it up.
pub fn may_look_up(path: &Path) -> bool {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
}

pub fn device_path(file: &impl AsRawHandle) -> io::Result<PathBuf> {
    // To normalise a name takes the right to list each folder above it.
    final_path(file, FILE_NAME_NORMALIZED).or_else(|_| final_path(file, FILE_NAME_OPENED))
}

/// A mapped file keeps the name that it was opened by, which may have short components such as `PROGRA~1`.
pub fn with_long_names(from_device: PathBuf) -> PathBuf {
    let text = from_device.to_string_lossy();
    if !text.contains('~') || !text.starts_with(r"\Device\Harddisk") {
        return from_device;
    }
    open(format!(r"\\?\GLOBALROOT{text}").as_ref()).and_then(|file| device_path(&file)).unwrap_or(from_device)
}

/// Its identity, and whether it is a folder.
pub fn facts(file: &impl AsRawHandle) -> io::Result<(Identity, bool)> {
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the pointer is to a record of ours.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut facts) })?;
    let index = u64::from(facts.nFileIndexHigh) << 32 | u64::from(facts.nFileIndexLow);
    Ok(((facts.dwVolumeSerialNumber.into(), index), facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY != 0))
}

/// With no access, which disturbs no other user of the file.
pub fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

fn final_path(file: &impl AsRawHandle, form: u32) -> io::Result<PathBuf> {
    let mut name = vec![0; MAX_PATH_UNITS as usize];
    // SAFETY: the handle is open, and the buffer has the stated length.
    let length = unsafe {
        GetFinalPathNameByHandleW(
            file.as_raw_handle(),
            name.as_mut_ptr(),
            MAX_PATH_UNITS,
            form | VOLUME_NAME_NT,
        )
    };
    check((length != 0).into())?;
    Ok(OsString::from_wide(name.get(..length as usize).ok_or(io::ErrorKind::InvalidFilename)?).into())
}
