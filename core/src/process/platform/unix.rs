//! Linux and macOS.

use std::ffi::c_void;
use std::fs::{DirBuilder, File};
use std::io;
use std::mem::MaybeUninit;
use std::net::TcpStream;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// In bytes.
pub(super) fn machine_memory() -> io::Result<u64> {
    // SAFETY: it only reads a setting.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    if pages < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(pages as u64 * page_bytes() as u64)
    }
}

pub(super) fn page_bytes() -> usize {
    // SAFETY: it only reads a setting, which every system has.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(super) fn around_fork(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) {
    // SAFETY: the handlers are safe functions in pinned code.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// Keeps the shared object that holds `code` loaded. An executable is not found, and needs no pin.
pub(super) fn pin_module_of(code: *const c_void) {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills `found` when it succeeds, and with RTLD_NOLOAD no new code is loaded or run.
    unsafe {
        if libc::dladdr(code, found.as_mut_ptr()) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(found.assume_init().dli_fname, flags);
        }
    }
}

/// Opens a file for writing that, if it is new, only its owner may read.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)
}

pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Makes the names in a directory durable. On macOS, `sync_all` is `F_FULLFSYNC`.
pub(crate) fn sync_dir(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some file systems cannot sync a directory, such as shared folders of a virtual machine.
        Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::EBADF)) => Ok(()),
        synced => synced,
    }
}

/// Where `psql` looks for a server if it is given no host.
pub(crate) const USUAL_POSTGRES_HOST: &str = if cfg!(target_os = "linux") {
    "/var/run/postgresql"
} else {
    "/tmp"
};

/// The descriptors that `select` can watch. They are left to the game, which may use that.
const LOW_DESCRIPTORS: usize = libc::FD_SETSIZE;

/// Raises the process's limit on descriptors, if that is needed and allowed. Gives how many of the `wanted`
/// sockets there is room for, beside the game's own files.
pub(crate) fn make_room_for_sockets(wanted: usize) -> usize {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a local.
    let status = unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    assert_eq!(status, 0, "the system has no limit on descriptors");
    let raised = libc::rlimit {
        rlim_cur: limit
            .rlim_max
            .min((wanted + LOW_DESCRIPTORS) as libc::rlim_t),
        ..limit
    };
    // SAFETY: the pointer is to a local.
    let raise = || unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &raised) } == 0;
    if raised.rlim_cur > limit.rlim_cur && raise() {
        limit = raised;
    }
    let limit = usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX);
    wanted.min(limit - LOW_DESCRIPTORS.min(limit / 2))
}

/// The same socket, under a descriptor above the low ones if there is one.
pub(crate) fn spare_low_descriptors(socket: TcpStream) -> TcpStream {
    // SAFETY: the descriptor is open, and this call only copies it.
    let copy = unsafe {
        libc::fcntl(
            socket.as_raw_fd(),
            libc::F_DUPFD_CLOEXEC,
            LOW_DESCRIPTORS as libc::c_int,
        )
    };
    if copy < 0 {
        return socket;
    }
    // SAFETY: the copy is an open socket that nothing else owns.
    unsafe { TcpStream::from_raw_fd(copy) }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_directory_that_cannot_be_synced_is_no_fault() {
        let refusal = File::open("/proc").unwrap().sync_all().unwrap_err();
        assert_eq!(refusal.raw_os_error(), Some(libc::EINVAL));
        assert!(sync_dir(Path::new("/proc")).is_ok());
        assert!(sync_dir(Path::new("/proc/missing")).is_err());
    }
}
