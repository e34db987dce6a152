//! Asks the kernel whether two threads share a table, which spares reading it twice.
#![expect(unsafe_code, reason = "rustix has no kcmp")]

#[derive(Clone, Copy)]
pub enum Table {
    Descriptors = 2,
    /// The working folder and the root.
    Folders = 3,
}

/// False also where the call is missing or forbidden, as in Docker.
pub fn shares(table: Table, first: u32, second: u32) -> bool {
    let [first, second, table] = [first, second, table as u32].map(libc::c_ulong::from);
    let unused: libc::c_ulong = 0;
    // SAFETY: these two comparisons take only integers, and touch no memory of ours.
    unsafe { libc::syscall(libc::SYS_kcmp, first, second, table, unused, unused) == 0 }
}
