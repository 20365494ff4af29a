//! What Linux lets this process have, and how much of that it uses.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::Usage;
use super::system::{self, page_bytes};

/// The kernel's own default.
const USUAL_MAX_MAP_COUNT: u64 = 65_530;

// The flags of a page in /proc/self/pagemap.
const PRESENT: u64 = 1 << 63;
const SWAPPED: u64 = 1 << 62;
const SHARED_WITH_FILE: u64 = 1 << 61;

/// The memory of the machine, or the limit of the process's cgroup or one above it, if that is lower.
pub(crate) fn memory_limit() -> io::Result<u64> {
    let machine = system::machine_memory()?;
    Ok(cgroup_limit().map_or(machine, |limit| limit.min(machine)))
}

/// `None` if no limit is set, or if the process may not see it.
fn cgroup_limit() -> Option<u64> {
    let mut system = System::new().ok()?;
    let pid = Pid::from_u32(std::process::id());
    let nothing_else = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing_else);
    let own = system
        .process(pid)
        .and_then(|process| process.cgroup_limits());
    // Inside a container, the root of the mounted cgroups is the container's.
    Some(own.or_else(|| system.cgroup_limits())?.total_memory)
}

/// This takes time in proportion to the number of mappings.
pub(crate) fn mappings() -> io::Result<Usage> {
    let limit = unless_hidden(first_number_in("/proc/sys/vm/max_map_count"))?;
    let used = unless_hidden(count_lines("/proc/self/maps"))?;
    Ok(Usage {
        limit: limit.unwrap_or(USUAL_MAX_MAP_COUNT),
        used,
    })
}

/// In bytes.
pub(crate) fn address_space() -> io::Result<Usage> {
    let mut limits = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a local.
    if unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limits) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it only reads what the kernel passed to the process.
    let address_in_first_stack = unsafe { libc::getauxval(libc::AT_RANDOM) };
    // The first stack lies at the top of the address space.
    let whole = address_in_first_stack.next_power_of_two();
    if limits.rlim_cur >= whole {
        // The process's own share would mislead here, because sanitizers reserve most of the whole.
        return Ok(Usage {
            limit: whole,
            used: None,
        });
    }
    let pages = unless_hidden(first_number_in("/proc/self/statm"))?;
    Ok(Usage {
        limit: limits.rlim_cur,
        used: pages.map(|pages| pages * page_bytes() as u64),
    })
}

/// The bytes of `memory` that have been touched and belong to it alone, or `None` if the system does not tell.
pub(crate) fn touched_bytes(memory: &[u8]) -> Option<u64> {
    static PAGE_MAP: LazyLock<io::Result<File>> =
        LazyLock::new(|| File::open("/proc/self/pagemap"));
    let page_map = PAGE_MAP.as_ref().ok()?;
    let page_bytes = page_bytes();
    let first = memory.as_ptr().addr() / page_bytes;
    let end = first + memory.len() / page_bytes;
    let mut entries = [[0; size_of::<u64>()]; 1024];
    let mut touched = 0;
    for page in (first..end).step_by(entries.len()) {
        let count = entries.len().min(end - page);
        page_map
            .read_exact_at(
                entries[..count].as_flattened_mut(),
                (page * size_of::<u64>()) as u64,
            )
            .ok()?;
        let flags = entries[..count]
            .iter()
            .map(|entry| u64::from_ne_bytes(*entry));
        touched += flags
            .filter(|flags| flags & (PRESENT | SWAPPED) != 0 && flags & SHARED_WITH_FILE == 0)
            .count();
    }
    Some((touched * page_bytes) as u64)
}

/// A game may be locked away from `/proc`, and must still be able to run policies.
fn unless_hidden(read: io::Result<u64>) -> io::Result<Option<u64>> {
    match read {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::PermissionDenied
            ) =>
        {
            Ok(None)
        }
        read => read.map(Some),
    }
}

fn first_number_in(path: &str) -> io::Result<u64> {
    let text = fs::read_to_string(path)?;
    let number = text
        .split_whitespace()
        .next()
        .and_then(|word| word.parse().ok());
    number.ok_or_else(|| io::Error::other(format!("{path} does not start with a number")))
}

fn count_lines(path: &str) -> io::Result<u64> {
    let mut file = BufReader::new(File::open(path)?);
    let mut lines = 0;
    while file.skip_until(b'\n')? > 0 {
        lines += 1;
    }
    Ok(lines)
}
