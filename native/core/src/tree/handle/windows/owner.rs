#![allow(unsafe_code, reason = "std cannot read a file's owner")]

use super::entry::{check, size};
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;
use std::sync::LazyLock;
use windows_sys::Win32::Security::{
    EqualSid, GetKernelObjectSecurity, GetSecurityDescriptorOwner, GetTokenInformation,
    OWNER_SECURITY_INFORMATION, PSID, TOKEN_INFORMATION_CLASS, TOKEN_QUERY, TokenOwner, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Room for a small structure and one identifier, which is at most 68 bytes.
type Room = [usize; 64];

/// An elevated user's new files belong to the token's default owner, the Administrators group.
/// Each answer starts with a pointer into itself, so it is boxed to stay in place.
static OUR_OWNERS: LazyLock<[Option<Box<Room>>; 2]> =
    LazyLock::new(|| [TokenUser, TokenOwner].map(|class| from_token(class).ok()));

pub fn is_ours(file: &File) -> io::Result<bool> {
    let mut room: Room = [0; _];
    let descriptor = room.as_mut_ptr().cast();
    let (mut needed, mut owner, mut defaulted) = (0, null_mut(), 0);
    // SAFETY: the handle is open, `room` has the size given, and every identifier compared lies in a live buffer.
    unsafe {
        check(GetKernelObjectSecurity(
            file.as_raw_handle(),
            OWNER_SECURITY_INFORMATION,
            descriptor,
            size::<Room>(),
            &raw mut needed,
        ))?;
        check(GetSecurityDescriptorOwner(descriptor, &raw mut owner, &raw mut defaulted))?;
        Ok(!owner.is_null()
            && OUR_OWNERS.iter().flatten().any(|answer| EqualSid(owner, answer[0] as PSID) != 0))
    }
}

fn from_token(class: TOKEN_INFORMATION_CLASS) -> io::Result<Box<Room>> {
    let mut room: Box<Room> = Box::new([0; _]);
    let (mut token, mut needed) = (null_mut(), 0);
    // SAFETY: the token handle is ours once it is open, and `room` has the size given.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        check(GetTokenInformation(
            token.as_raw_handle(),
            class,
            room.as_mut_ptr().cast(),
            size::<Room>(),
            &raw mut needed,
        ))?;
    }
    Ok(room)
}
