//! The entries of a replay, kept compact: the newest as JSON text, and the others compressed.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize, Serializer};

use super::chunk::Chunk;

/// Compressing this much text takes a fraction of a millisecond, so it can be done within a tick.
const CHUNK_TEXT_BYTES: usize = 64 << 10;
/// Only an enormous entry makes a chunk's text longer than this. A save holds such a chunk as text, so
/// that reading a save can limit how far each chunk inflates.
const SAVED_CHUNK_TEXT_BYTES: usize = 128 << 10;
/// Moving numbers into columns makes a text at most three times as long.
const SAVED_CHUNK_INFLATED_BYTES: u64 = 4 * SAVED_CHUNK_TEXT_BYTES as u64;

#[derive(Clone)]
struct Packed {
    chunk: Chunk,
    count: usize,
    text_bytes: usize,
}

impl Packed {
    fn new(lines: &str, count: usize) -> Self {
        Self {
            chunk: Chunk::pack(lines),
            count,
            text_bytes: lines.len(),
        }
    }
}

/// Some entries as a save holds them.
#[derive(Serialize, Deserialize)]
pub(super) enum SavedRun<'a> {
    Chunk(#[serde(serialize_with = "in_one_copy")] &'a [u8]),
    Lines(#[serde(borrow)] Cow<'a, str>),
}

fn in_one_copy<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(bytes)
}

#[derive(Clone, Default)]
pub(crate) struct Entries {
    /// Oldest first.
    packed: VecDeque<Packed>,
    /// Each entry is followed by a newline.
    newest: String,
    newest_count: usize,
    count: usize,
}

fn own_lines(chunk: &Chunk) -> String {
    chunk.unpack().expect("this process packed or checked it")
}

/// The bytes that the first `count` lines take.
fn length_of_lines(lines: &str, count: usize) -> usize {
    lines.split_inclusive('\n').take(count).map(str::len).sum()
}

impl Entries {
    pub fn len(&self) -> usize {
        self.count
    }

    /// How many of the last entries are of `tick`.
    pub(super) fn count_last_of(&self, tick: u64) -> u64 {
        let start = format!("[{tick},");
        let older = self.packed.iter().rev();
        let older = older.map(|packed| Cow::Owned(own_lines(&packed.chunk)));
        let mut count = 0;
        for lines in [Cow::Borrowed(&*self.newest)].into_iter().chain(older) {
            for line in lines.lines().rev() {
                if !line.starts_with(&start) {
                    return count;
                }
                count += 1;
            }
        }
        count
    }

    /// Adds the entry that `write` appends, which must be JSON on one line.
    pub fn push(&mut self, write: impl FnOnce(&mut String)) {
        write(&mut self.newest);
        self.newest.push('\n');
        self.newest_count += 1;
        self.count += 1;
        if self.newest.len() >= CHUNK_TEXT_BYTES {
            self.pack_newest();
        }
    }

    fn pack_newest(&mut self) {
        self.packed
            .push_back(Packed::new(&self.newest, self.newest_count));
        self.newest.clear();
        self.newest_count = 0;
    }

    pub(super) fn save(&self) -> Vec<SavedRun<'_>> {
        let packed = self.packed.iter().map(|packed| {
            if packed.text_bytes <= SAVED_CHUNK_TEXT_BYTES {
                SavedRun::Chunk(packed.chunk.as_bytes())
            } else {
                SavedRun::Lines(own_lines(&packed.chunk).into())
            }
        });
        let newest = (self.newest_count > 0).then(|| SavedRun::Lines(self.newest.as_str().into()));
        packed.chain(newest).collect()
    }

    /// `None` unless every run is whole lines, for each of which `is_entry` holds.
    pub(super) fn from_saved(
        runs: Vec<SavedRun<'_>>,
        mut is_entry: impl FnMut(&str) -> bool,
    ) -> Option<Self> {
        let mut entries = Self::default();
        for run in runs {
            match run {
                SavedRun::Lines(lines) => {
                    for line in lines.strip_suffix('\n')?.split('\n') {
                        is_entry(line).then(|| entries.push(|text| text.push_str(line)))?;
                    }
                }
                SavedRun::Chunk(bytes) => {
                    let chunk = Chunk::from_bytes(bytes.into());
                    let lines = chunk.unpack_within(SAVED_CHUNK_INFLATED_BYTES).ok()?;
                    let mut count = 0;
                    for line in lines.strip_suffix('\n')?.split('\n') {
                        is_entry(line).then(|| count += 1)?;
                    }
                    if entries.newest_count > 0 {
                        entries.pack_newest();
                    }
                    entries.count += count;
                    entries.packed.push_back(Packed {
                        chunk,
                        count,
                        text_bytes: lines.len(),
                    });
                }
            }
        }
        Some(entries)
    }

    /// Keeps the first `kept`.
    pub fn truncate(&mut self, kept: usize) {
        while self.count - self.newest_count > kept {
            self.count -= self.newest_count;
            let Packed { chunk, count, .. } = self
                .packed
                .pop_back()
                .expect("it holds the entries before the newest");
            self.newest = own_lines(&chunk);
            self.newest_count = count;
        }
        self.newest_count -= self.count - kept;
        self.newest
            .truncate(length_of_lines(&self.newest, self.newest_count));
        self.count = kept;
    }

    pub fn remove_first(&mut self, mut removed: usize) {
        self.count -= removed;
        while removed > 0 {
            match self.packed.pop_front() {
                Some(Packed { count, .. }) if count <= removed => removed -= count,
                Some(Packed { chunk, count, .. }) => {
                    let lines = own_lines(&chunk);
                    let rest = &lines[length_of_lines(&lines, removed)..];
                    self.packed.push_front(Packed::new(rest, count - removed));
                    return;
                }
                None => {
                    self.newest.drain(..length_of_lines(&self.newest, removed));
                    self.newest_count -= removed;
                    return;
                }
            }
        }
    }

    /// The chunks, and the lines that follow them.
    pub fn to_parts(&self) -> (VecDeque<Chunk>, String) {
        (
            self.packed
                .iter()
                .map(|packed| packed.chunk.clone())
                .collect(),
            self.newest.clone(),
        )
    }

    /// Every entry, each followed by a newline.
    pub fn to_lines(&self) -> String {
        self.packed
            .iter()
            .map(|packed| own_lines(&packed.chunk))
            .collect::<String>()
            + &self.newest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_plain_list_would_after_cuts_at_both_ends() {
        let (mut entries, mut plain) = (Entries::default(), Vec::new());
        let mut number = 0;
        // Each step adds, then cuts from the front, then from the back. A chunk holds about 600.
        for (added, front, back) in [
            (5, 2, 1),
            (3000, 0, 700),
            (0, 1, 0),
            (900, 1300, 1),
            (10, 0, 1910),
            (2000, 1999, 0),
            (1, 2, 0),
        ] {
            for _ in 0..added {
                number += 1;
                plain.push(format!("[{number},\"{}\"]", "x".repeat(100)));
                entries.push(|text| text.push_str(&plain[plain.len() - 1]));
            }
            plain.drain(..front);
            entries.remove_first(front);
            plain.truncate(plain.len() - back);
            entries.truncate(plain.len());
            assert_eq!(entries.len(), plain.len());
            assert_eq!(entries.to_lines().lines().collect::<Vec<_>>(), plain);
        }
    }
}
