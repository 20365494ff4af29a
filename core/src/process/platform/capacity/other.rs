//! What Windows and macOS let this process have.

use std::io;

use super::{Usage, system};

/// The memory of the machine.
pub(crate) fn memory_limit() -> io::Result<u64> {
    system::machine_memory()
}

/// These systems set no limit.
pub(crate) fn mappings() -> io::Result<Usage> {
    Ok(Usage {
        limit: u64::MAX,
        used: None,
    })
}

/// In bytes.
pub(crate) fn address_space() -> io::Result<Usage> {
    Ok(Usage {
        limit: 1 << 47,
        used: None,
    })
}

/// Not measured here, so a memory counts with its whole size.
pub(crate) fn touched_bytes(_: &[u8]) -> Option<u64> {
    None
}
