//! A replay as it is stored: the format `playerthree.session`.
//!
//! Version 1 holds the replay as JSON, and serves for short ones. Version 2 holds its entries in chunks.
//! Either may have `journals`, with what each commander's policies logged.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::data::{Emit, Map, Tape};
use crate::host::{Chunk, Entries, Error, ErrorCode, RecordedReplay, ReplayReader, SeatJournal};

const FORMAT: &str = "playerthree.session";

/// The members of a session that hold its replay, as JSON text.
pub(super) struct StoredReplay {
    version: u32,
    members: String,
}

impl StoredReplay {
    pub fn of(mut replay: RecordedReplay) -> Self {
        if replay.chunks.is_empty() {
            let json: String = ReplayReader::new(replay)
                .map(|piece| piece.expect("only a chunk can be damaged"))
                .collect();
            return Self {
                version: 1,
                members: format!(r#""replay":{json}"#),
            };
        }
        if !replay.lines.is_empty() {
            replay.chunks.push_back(Chunk::pack(&replay.lines));
        }
        let chunks: Vec<_> = replay
            .chunks
            .iter()
            .map(|chunk| BASE64_STANDARD.encode(chunk.as_bytes()))
            .collect();
        let members = format!(
            r#""head":{},"chunks":["{}"]"#,
            replay.head.root().to_json(),
            chunks.join(r#"",""#)
        );
        Self {
            version: 2,
            members,
        }
    }

    pub fn with_journals(mut self, journals: &[SeatJournal]) -> Self {
        if !journals.is_empty() {
            self.members += r#","journals":"#;
            self.members += &serde_json::to_string(journals).expect("journals are plain data");
        }
        self
    }

    pub fn bytes(&self) -> u64 {
        self.members.len() as u64
    }

    /// The whole session, with `record` as its copy of the summary.
    pub fn to_session(&self, record: &Tape) -> String {
        let Self { version, members } = self;
        format!(
            r#"{{"format":"{FORMAT}","version":{version},"record":{},{members}}}"#,
            record.root().to_json()
        )
    }
}

/// It borrows the text, since a session can be larger than any one value may be.
#[derive(Deserialize)]
struct SessionRecord<'a> {
    version: u32,
    #[serde(borrow)]
    replay: Option<&'a RawValue>,
    #[serde(borrow)]
    head: Option<&'a RawValue>,
    #[serde(borrow)]
    chunks: Option<Vec<Cow<'a, str>>>,
    #[serde(default)]
    journals: Vec<SeatJournal>,
}

/// On failure, what is wrong with the text.
fn parse(text: &str) -> Result<(RecordedReplay, Vec<SeatJournal>), String> {
    let mut session: SessionRecord<'_> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| {
            format!(
                "is damaged at line {}, column {}",
                error.line(),
                error.column()
            )
        })?;
    let journals = std::mem::take(&mut session.journals);
    let replay = match session {
        SessionRecord {
            version: 1,
            replay: Some(replay),
            ..
        } => read_plain(replay),
        SessionRecord {
            version: 2,
            head: Some(head),
            chunks: Some(chunks),
            ..
        } => read_chunked(head, &chunks),
        SessionRecord {
            version: version @ 3..,
            ..
        } => {
            return Err(format!(
                "has version {version}, which is newer than this library's 2"
            ));
        }
        _ => None,
    };
    let replay = replay.ok_or("is damaged: a member is missing or of the wrong type")?;
    Ok((replay, journals))
}

fn read_plain(replay: &RawValue) -> Option<RecordedReplay> {
    let replay = Tape::parse(replay.get()).ok()?;
    let mut entries = Entries::default();
    let replay = replay.root().as_object()?;
    for entry in replay.get("entries")?.as_array()?.iter() {
        entries.push(|text| entry.write_json(text));
    }
    let members = replay.iter().map(|(key, value)| (key.as_str(), value));
    let head = Map(members.filter(|(key, _)| *key != "entries").collect()).to_tape();
    let (chunks, lines) = entries.to_parts();
    Some(RecordedReplay {
        head,
        chunks,
        lines,
    })
}

fn read_chunked(head: &RawValue, chunks: &[Cow<'_, str>]) -> Option<RecordedReplay> {
    let head = Tape::parse(head.get())
        .ok()
        .filter(|head| head.root().as_object().is_some())?;
    let decode = |chunk: &Cow<'_, str>| {
        BASE64_STANDARD
            .decode(chunk.as_bytes())
            .ok()
            .map(Chunk::from_bytes)
    };
    Some(RecordedReplay {
        head,
        chunks: chunks.iter().map(decode).collect::<Option<_>>()?,
        lines: String::new(),
    })
}

/// A session as it came from the store, not yet parsed.
pub(super) struct SessionText {
    text: String,
    /// Where an operator finds it.
    location: String,
}

impl SessionText {
    pub fn new(text: String, location: String) -> Self {
        Self { text, location }
    }

    pub fn open(self) -> Result<(RecordedReplay, Vec<SeatJournal>), Error> {
        parse(&self.text).map_err(|problem| {
            ErrorCode::StoreFailed.because(format_args!("{} {problem}", self.location))
        })
    }
}
