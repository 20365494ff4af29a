//! A replay as it is stored: the format `playerthree.session`.
//!
//! Version 1 holds the replay as JSON, and serves for short ones. Version 2 holds its entries in chunks.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::data::{Emit, Map, Tape};
use crate::host::chunk::Chunk;
use crate::host::entries::Entries;
use crate::host::replay_reader::RecordedReplay;
use crate::host::{Error, ErrorCode, ReplayReader};
use crate::library::ledger::Ledger;
use crate::library::{Kind, Library};
use crate::process::Lane;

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
struct Session<'a> {
    version: u32,
    #[serde(borrow)]
    replay: Option<&'a RawValue>,
    #[serde(borrow)]
    head: Option<&'a RawValue>,
    #[serde(borrow)]
    chunks: Option<Vec<Cow<'a, str>>>,
}

/// On failure, what is wrong with the text.
fn parse(text: &str) -> Result<RecordedReplay, String> {
    let session: Session<'_> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            format!(
                "is damaged at line {}, column {}",
                error.line(),
                error.column()
            )
        })?;
    let replay = match session {
        Session {
            version: 1,
            replay: Some(replay),
            ..
        } => read_plain(replay),
        Session {
            version: 2,
            head: Some(head),
            chunks: Some(chunks),
            ..
        } => read_chunked(head, &chunks),
        Session {
            version: version @ 3..,
            ..
        } => {
            return Err(format!(
                "has version {version}, which is newer than this library's 2"
            ));
        }
        _ => None,
    };
    replay.ok_or_else(|| "is damaged: a member is missing or of the wrong type".into())
}

fn read_plain(replay: &RawValue) -> Option<RecordedReplay> {
    let (replay, mut entries) = (Tape::parse(replay.get()).ok()?, Entries::default());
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

impl Ledger {
    /// The text of a match's session, and where an operator finds it. `None` if no replay is kept.
    fn read_session(&mut self, id: &str) -> Result<Option<(String, String)>, Error> {
        if self
            .read_summary(id)?
            .is_none_or(|past| past.replay_bytes == 0)
        {
            return Ok(None);
        }
        let text = self
            .text(Kind::Replay, id)?
            .ok_or_else(|| self.fault(Kind::Replay, id, "is missing"))?;
        Ok(Some((text, self.locate(Kind::Replay, id))))
    }
}

impl Library {
    /// Gives `then` a reader of a past match's replay, or `None` if none is kept. It runs on a worker, may
    /// take its time, and must not panic.
    pub fn read_replay(
        &self,
        id: &str,
        then: impl FnOnce(Result<Option<ReplayReader>, Error>) + Send + 'static,
    ) {
        let id = id.to_owned();
        self.core.then(
            move |ledger| ledger.read_session(&id),
            // Parsing a large one would hold up everyone else who needs the store.
            |session| {
                Lane::Practice
                    .submit(move || then(session.and_then(|session| session.map(open).transpose())))
            },
        );
    }
}

fn open((text, place): (String, String)) -> Result<ReplayReader, Error> {
    parse(&text)
        .map(ReplayReader::new)
        .map_err(|problem| ErrorCode::StoreFailed.because(format_args!("{place} {problem}")))
}
