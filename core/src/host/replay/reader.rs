//! A replay apart from its match, and a way to read one piece by piece.

use std::collections::VecDeque;

use super::chunk::Chunk;
use crate::data::{Emit, MAX_BYTES, Tape, Text, Value};
use crate::model::{Error, ErrorCode};

/// The members that the format has after `entries`.
const AFTER_ENTRIES: [&str; 4] = ["outcomes", "ranks", "window", "checks"];

/// A replay as it stood at one moment. Clones share most of it.
#[derive(Clone)]
pub(crate) struct RecordedReplay {
    /// Every member but `entries`.
    pub head: Tape,
    /// The entries, oldest first.
    pub chunks: VecDeque<Chunk>,
    /// The entries after those, each followed by a newline.
    pub lines: String,
}

impl RecordedReplay {
    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.chunks
            .iter()
            .map(|chunk| chunk.as_bytes().len())
            .sum::<usize>()
            + self.lines.len()
            + self.head.byte_len()
    }
}

/// A replay's JSON text, in pieces of about 64 KiB that each take a moment to make. Any thread may read it,
/// whatever becomes of the match.
///
/// The first piece ends with `"entries":[`, and only the last starts with `]`. Those between hold whole entries.
/// The last holds `checks`, which make it longer in a very long match.
pub struct ReplayReader {
    replay: RecordedReplay,
    next: NextPiece,
}

#[derive(Clone, Copy, PartialEq)]
enum NextPiece {
    Head,
    FirstEntries,
    MoreEntries,
    Nothing,
}

impl ReplayReader {
    pub(crate) fn new(replay: RecordedReplay) -> Self {
        Self {
            replay,
            next: NextPiece::Head,
        }
    }

    /// The whole replay. It is `internal` if it is larger than a value may be.
    pub(crate) fn into_tape(self) -> Result<Tape, Error> {
        let mut json = String::new();
        for piece in self {
            json += &piece?;
            if json.len() > MAX_BYTES {
                let limit = MAX_BYTES >> 20;
                return Err(ErrorCode::Internal.because(format_args!(
                    "the replay is over {limit} MiB, so read it in pieces"
                )));
            }
        }
        Tape::parse(json)
            .map_err(|fault| ErrorCode::Internal.because(format_args!("the replay is {fault}")))
    }

    /// Members of the head, each as `"key":value`.
    fn members_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let members = self
            .replay
            .head
            .root()
            .as_object()
            .into_iter()
            .flat_map(|members| members.iter());
        let print = |(key, value): (Text<'_>, Value<'_>)| {
            format!(
                "{}:{}",
                key.as_str().to_tape().root().to_json(),
                value.to_json()
            )
        };
        members
            .filter(|(key, _)| is_wanted(key.as_str()))
            .map(print)
            .collect()
    }

    fn next_piece(&mut self) -> Result<String, Error> {
        if self.next == NextPiece::Head {
            self.next = NextPiece::FirstEntries;
            let before = self.members_where(|key| !AFTER_ENTRIES.contains(&key));
            return Ok(format!(
                r#"{{{}"entries":["#,
                before
                    .iter()
                    .map(|member| format!("{member},"))
                    .collect::<String>()
            ));
        }
        let damaged =
            |fault| ErrorCode::StoreFailed.because(format_args!("the replay is damaged: {fault}"));
        let lines = match self.replay.chunks.pop_front() {
            Some(chunk) => chunk.unpack().map_err(damaged)?,
            None => std::mem::take(&mut self.replay.lines),
        };
        if lines.is_empty() {
            self.next = NextPiece::Nothing;
            let after = self.members_where(|key| AFTER_ENTRIES.contains(&key));
            return Ok(format!(
                "]{}}}",
                after
                    .iter()
                    .map(|member| format!(",{member}"))
                    .collect::<String>()
            ));
        }
        let comma = if self.next == NextPiece::MoreEntries {
            ","
        } else {
            ""
        };
        self.next = NextPiece::MoreEntries;
        Ok(comma.to_owned() + &lines.trim_end().replace('\n', ","))
    }
}

impl Iterator for ReplayReader {
    type Item = Result<String, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.next == NextPiece::Nothing {
            return None;
        }
        let piece = self.next_piece();
        if piece.is_err() {
            self.next = NextPiece::Nothing;
        }
        Some(piece)
    }
}
