//! Chooses the maxima of a module's memories and tables from the game's limits.

use super::survey::Survey;
use crate::limits::PolicyLimits;
use crate::sandbox::{MAX_TABLE_ENTRIES, PAGE_BYTES, PolicyError};

/// A table's maximum counts as memory in use, and compiled code hardly ever grows one.
const TABLE_GROWTH: u64 = 1024;

/// One for each memory or table that the module defines.
pub(super) struct Maxima {
    memories: Vec<u64>,
    tables: Vec<u64>,
    /// The bytes that its memories start with, if the game allows fewer.
    excessive_start: Option<u64>,
}

/// Each of `sizes` is an initial size and the most that is wanted. Wishes that do not all fit within `total`
/// get equal shares of the room to grow.
fn share_out(sizes: &[(u64, u64)], total: u64) -> Vec<u64> {
    let wanted = sizes.iter().map(|(_, wanted)| *wanted);
    if wanted.clone().fold(0, u64::saturating_add) <= total {
        return wanted.collect();
    }
    let initial = sizes
        .iter()
        .map(|(initial, _)| *initial)
        .fold(0, u64::saturating_add);
    let share = total.saturating_sub(initial) / sizes.len() as u64;
    sizes
        .iter()
        .map(|(initial, wanted)| initial.saturating_add(share).min(*wanted))
        .collect()
}

impl Maxima {
    /// The stand-ins need `other_pages`.
    pub fn choose(survey: &Survey<'_>, other_pages: u64, limits: &PolicyLimits) -> Self {
        let pages = limits.memory_bytes / PAGE_BYTES - other_pages;
        let memories = survey.memories.iter();
        let memories: Vec<_> = memories
            .map(|memory| (memory.initial, memory.maximum.unwrap_or(u64::MAX)))
            .collect();
        let tables = survey.tables.iter();
        let tables: Vec<_> = tables
            .map(|table| {
                (
                    table.initial,
                    table
                        .maximum
                        .unwrap_or(table.initial.saturating_add(TABLE_GROWTH)),
                )
            })
            .collect();
        let start = memories
            .iter()
            .map(|(initial, _)| *initial)
            .fold(0, u64::saturating_add);
        Self {
            memories: share_out(&memories, pages),
            tables: share_out(&tables, MAX_TABLE_ENTRIES),
            excessive_start: (start > pages).then(|| start.saturating_mul(PAGE_BYTES)),
        }
    }

    pub fn memories(&self) -> &[u64] {
        &self.memories
    }

    pub fn tables(&self) -> &[u64] {
        &self.tables
    }

    /// The author chose no maximum, so a refusal that speaks of one needs its real cause.
    pub fn explain(&self, error: PolicyError) -> PolicyError {
        match self.excessive_start {
            Some(bytes) => error.code.because(format_args!(
                "{}; the module starts with {bytes} bytes of memory, so link it with a smaller stack or initial memory",
                error.message
            )),
            None => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maxima_that_fit_stay_and_others_share_what_is_left() {
        assert_eq!(share_out(&[(1, 4), (2, 12)], 16), [4, 12]);
        assert_eq!(share_out(&[(2, u64::MAX)], 16), [16]);
        assert_eq!(share_out(&[(1, 2), (3, u64::MAX)], 16), [2, 9]);
        assert_eq!(share_out(&[(20, u64::MAX)], 16), [20]);
    }
}
