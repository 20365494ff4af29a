//! Windows.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_BACKUP_SEMANTICS;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

/// In bytes.
pub(super) fn machine_memory() -> io::Result<u64> {
    let mut status = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        ..Default::default()
    };
    // SAFETY: the pointer is to a local that states its own size.
    let succeeded = unsafe { GlobalMemoryStatusEx(&mut status) } != 0;
    if succeeded {
        Ok(status.ullTotalPhys)
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Windows has no fork.
pub(super) fn around_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

/// Keeps the DLL that holds `code` loaded.
pub(super) fn pin_module_of(code: *const c_void) {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is an address that is only looked up, and the result goes to a temporary.
    unsafe { GetModuleHandleExW(flags, code.cast(), &mut std::ptr::null_mut()) };
}

/// Opens a file for writing. A new one takes the access rules of its folder.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::create(path)
}

/// It takes the access rules of its parent.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    std::fs::create_dir(path)
}

/// Makes the names in a directory durable.
pub(crate) fn sync_dir(path: &Path) -> io::Result<()> {
    File::options()
        .write(true)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)?
        .sync_all()
}

/// Where `psql` looks for a server if it is given no host.
pub(crate) const USUAL_POSTGRES_HOST: &str = "localhost";

/// Windows sets no limit that matters.
pub(crate) fn make_room_for_sockets(wanted: usize) -> usize {
    wanted
}

/// Windows' `select` can watch any socket.
pub(crate) fn spare_low_descriptors(socket: std::net::TcpStream) -> std::net::TcpStream {
    socket
}
