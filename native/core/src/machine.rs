//! What names a machine when its host name changes.

use hmac::{Hmac, Mac};
use sha2::Sha256;

/// What may be stored in place of the id, which is meant to stay private. Ledgers hold it, so it must stay as it is.
pub fn alias() -> Option<String> {
    let hash = Hmac::<Sha256>::new_from_slice(&id()?).ok()?.chain_update(b"coppice").finalize();
    Some(hex::encode(&hash.into_bytes()[..16]))
}

/// The hardware's own id.
#[cfg(target_os = "macos")]
#[expect(unsafe_code, reason = "std has no such call")]
pub fn id() -> Option<Vec<u8>> {
    let mut id = [0_u8; 16];
    let patience = libc::timespec { tv_sec: 1, tv_nsec: 0 };
    // SAFETY: the buffer has the size of a UUID.
    (unsafe { libc::gethostuuid(id.as_mut_ptr(), &raw const patience) } == 0).then(|| id.to_vec())
}

/// The installation's id, which copies of one image can share. In an image that has not booted it is a word or empty.
#[cfg(target_os = "linux")]
pub fn id() -> Option<Vec<u8>> {
    let text = std::fs::read("/etc/machine-id").ok()?;
    let id = text.trim_ascii();
    (id.len() == 32 && id.iter().all(u8::is_ascii_hexdigit)).then(|| id.to_vec())
}

/// Nothing needs it here: a process's start is a date, which tells it from those of an earlier boot.
#[cfg(windows)]
pub fn id() -> Option<Vec<u8>> {
    None
}
