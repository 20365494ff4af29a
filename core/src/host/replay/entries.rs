//! The entries of a replay, kept compact: the newest as JSON text, and the others compressed.

use std::collections::VecDeque;

use super::chunk::Chunk;

/// Compressing this much text takes a fraction of a millisecond, so it can be done within a tick.
const CHUNK_TEXT_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub(crate) struct Entries {
    /// Oldest first, each with its number of entries.
    packed: VecDeque<(Chunk, usize)>,
    /// Each entry is followed by a newline.
    newest: String,
    newest_count: usize,
    count: usize,
}

fn own_lines(chunk: &Chunk) -> String {
    chunk.unpack().expect("this process packed it")
}

/// The bytes that the first `count` lines take.
fn length_of_lines(lines: &str, count: usize) -> usize {
    lines.split_inclusive('\n').take(count).map(str::len).sum()
}

impl Entries {
    pub fn len(&self) -> usize {
        self.count
    }

    /// Adds the entry that `write` appends, which must be JSON on one line.
    pub fn push(&mut self, write: impl FnOnce(&mut String)) {
        write(&mut self.newest);
        self.newest.push('\n');
        self.newest_count += 1;
        self.count += 1;
        if self.newest.len() >= CHUNK_TEXT_BYTES {
            self.packed
                .push_back((Chunk::pack(&self.newest), self.newest_count));
            self.newest.clear();
            self.newest_count = 0;
        }
    }

    /// Keeps the first `kept`.
    pub fn truncate(&mut self, kept: usize) {
        while self.count - self.newest_count > kept {
            self.count -= self.newest_count;
            let (chunk, count) = self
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
                Some((_, count)) if count <= removed => removed -= count,
                Some((chunk, count)) => {
                    let lines = own_lines(&chunk);
                    let rest = Chunk::pack(&lines[length_of_lines(&lines, removed)..]);
                    self.packed.push_front((rest, count - removed));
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
            self.packed.iter().map(|(chunk, _)| chunk.clone()).collect(),
            self.newest.clone(),
        )
    }

    /// Every entry, each followed by a newline.
    pub fn to_lines(&self) -> String {
        self.packed
            .iter()
            .map(|(chunk, _)| own_lines(chunk))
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
            (10, 0, 1911),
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
