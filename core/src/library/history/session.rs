//! A replay as it is stored: the format `playerthree.session`.
//!
//! Version 1 holds the replay as JSON, and serves for short ones. Version 2 holds its entries in chunks.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::data::{Emit, Map, Tape, Value};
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
    pub fn of(mut replay: RecordedReplay) -> Result<Self, Error> {
        if replay.chunks.is_empty() {
            let json: String = ReplayReader::new(replay).collect::<Result<_, _>>()?;
            return Ok(Self { version: 1, members: format!(r#""replay":{json}"#) });
        }
        if !replay.lines.is_empty() {
            replay.chunks.push_back(Chunk::pack(&replay.lines));
        }
        let chunks: Vec<_> =
            replay.chunks.iter().map(|chunk| BASE64_STANDARD.encode(chunk.as_bytes())).collect();
        let members =
            format!(r#""head":{},"chunks":["{}"]"#, replay.head.root().to_json(), chunks.join(r#"",""#));
        Ok(Self { version: 2, members })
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

/// On failure, what is wrong with the text.
fn parse(text: &str) -> Result<RecordedReplay, &'static str> {
    let session =
        Tape::parse(text.trim_start_matches('\u{feff}')).map_err(|_| "is damaged: it is not JSON")?;
    let replay = match session.root().get("version").and_then(Value::as_f64) {
        Some(1.0) => read_plain(session.root()),
        Some(2.0) => read_chunked(session.root()),
        Some(3.0..) => return Err("has a version that is newer than this library's"),
        _ => None,
    };
    replay.ok_or("is damaged: a member is missing or of the wrong type")
}

fn read_plain(session: Value<'_>) -> Option<RecordedReplay> {
    let (replay, mut entries) = (session.get("replay")?.as_object()?, Entries::default());
    for entry in replay.get("entries")?.as_array()?.iter() {
        entries.push(|text| entry.write_json(text));
    }
    let members = replay.iter().map(|(key, value)| (key.as_str(), value));
    let head = Map(members.filter(|(key, _)| *key != "entries").collect()).to_tape();
    let (chunks, lines) = entries.to_parts();
    Some(RecordedReplay { head, chunks, lines })
}

fn read_chunked(session: Value<'_>) -> Option<RecordedReplay> {
    let head = session.get("head").filter(|head| head.as_object().is_some())?.to_tape();
    let decode = |chunk: Value<'_>| BASE64_STANDARD.decode(chunk.as_str()?).ok().map(Chunk::from_bytes);
    let chunks: VecDeque<Chunk> =
        session.get("chunks")?.as_array()?.iter().map(decode).collect::<Option<_>>()?;
    Some(RecordedReplay { head, chunks, lines: String::new() })
}

impl Ledger {
    /// The text of a match's session, and where an operator finds it. `None` if no replay is kept.
    fn read_session(&mut self, id: &str) -> Result<Option<(String, String)>, Error> {
        if self.read_summary(id)?.is_none_or(|past| past.replay_bytes == 0) {
            return Ok(None);
        }
        let text = self.text(Kind::Replay, id)?.ok_or_else(|| self.fault(Kind::Replay, id, "is missing"))?;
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
                Lane::Practice.submit(move || then(session.and_then(|session| session.map(open).transpose())))
            },
        );
    }
}

fn open((text, place): (String, String)) -> Result<ReplayReader, Error> {
    parse(&text)
        .map(ReplayReader::new)
        .map_err(|problem| ErrorCode::StoreFailed.because(format_args!("{place} {problem}")))
}
