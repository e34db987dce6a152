use crate::process::platform::{byte_count, check};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr, slice};
use windows_sys::Win32::Security::{GetLengthSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::System::Threading::OpenProcessToken;

/// The bytes of the user's security id, which elevation does not change.
pub fn user_of(process: &OwnedHandle) -> io::Result<Vec<u8>> {
    let mut raw = ptr::null_mut();
    // SAFETY: the handle is open, and the pointer is to a handle of ours.
    check(unsafe { OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &raw mut raw) })?;
    // SAFETY: the handle is new and valid, and nothing else owns it.
    let token = unsafe { OwnedHandle::from_raw_handle(raw) };
    let (mut buffer, mut length) = ([0_u64; 32], 0);
    let size = byte_count(&buffer);
    // SAFETY: the handle is open, and the buffer has the stated size.
    check(unsafe {
        GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            buffer.as_mut_ptr().cast(),
            size,
            &raw mut length,
        )
    })?;
    // SAFETY: the system wrote this record to the buffer, which is aligned for it, with the id behind it.
    Ok(unsafe {
        let id = buffer.as_ptr().cast::<TOKEN_USER>().read().User.Sid;
        slice::from_raw_parts(id.cast::<u8>(), GetLengthSid(id) as usize).to_vec()
    })
}
