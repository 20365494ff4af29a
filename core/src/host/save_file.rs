//! The bytes of a save game: a head in JSON, and the bulk data that it points into.
//!
//! Each part of the host has a `Saved…` type for its share of the head. Those are a stored format, so a new
//! member needs a default. They name teams, roles and levels, whose positions a patch of the game may change.

use std::collections::HashMap;
use std::fmt::Display;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::control::policy::{BuiltPolicy, Origin};
use crate::data::{Emit, Tape, Value};
use crate::limits::Runtime;
use crate::manifest::{Manifest, Names};
use crate::model::{Error, ErrorCode, Millis};
use crate::sandbox::{Artifact, CarriedEngines, Envelope, Instance};

const ENVELOPE: Envelope = Envelope {
    mark: b"P3SAVE\0\0",
    holds: "a whole match",
};
const VERSION: u32 = 1;

/// What every version of the format begins with.
#[derive(Serialize, Deserialize)]
struct Preamble<'a> {
    version: u32,
    game: &'a str,
    /// On the clock of the host that saved.
    saved_at: Millis,
    engines: Span,
    head: &'a str,
}

/// A part of the bulk data.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Span {
    start: usize,
    length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SavedSource {
    runtime: Runtime,
    code: Span,
    /// Its [`Origin`] as JSON, unless that is empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Span>,
}

/// One of the game's own values. It is kept as JSON text, which holds any string and any depth.
pub(crate) struct SavedValue(pub Tape);

impl SavedValue {
    pub fn of(value: Value<'_>) -> Self {
        Self(value.to_tape())
    }
}

impl Serialize for SavedValue {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&self.0.root().to_json())
    }
}

impl<'de> Deserialize<'de> for SavedValue {
    fn deserialize<D: Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
        Tape::parse(String::deserialize(given)?)
            .map(Self)
            .map_err(D::Error::custom)
    }
}

pub(crate) fn damaged_save(cause: impl Display) -> Error {
    ErrorCode::Invalid.because(format_args!("the save is damaged: {cause:.200}"))
}

/// For a save that a patch of the game has left behind.
pub(crate) fn unfit_save(cause: impl Display) -> Error {
    ErrorCode::Invalid.because(format_args!("the save does not fit this game: {cause}"))
}

/// The position of a saved name. `what` says what it names, for the error.
pub(crate) fn saved_position(names: &Names, name: &str, what: &str) -> Result<usize, Error> {
    names
        .get_index_of(name)
        .ok_or_else(|| unfit_save(format_args!("the manifest has no {what} {name:.100}")))
}

#[derive(Default)]
pub(crate) struct SaveWriter {
    parts: Vec<Vec<u8>>,
    length: usize,
    /// By their hashes and origins, so that each is written once.
    sources: HashMap<(String, Vec<u8>), SavedSource>,
    engines: CarriedEngines,
}

impl SaveWriter {
    pub fn add(&mut self, bytes: Vec<u8>) -> Span {
        let span = Span {
            start: self.length,
            length: bytes.len(),
        };
        self.length += bytes.len();
        self.parts.push(bytes);
        span
    }

    pub fn add_source(&mut self, source: &BuiltPolicy) -> SavedSource {
        let origin = serde_json::to_vec(source.origin()).expect("an origin is only text");
        let key = (source.artifact_hash(), origin);
        if let Some(known) = self.sources.get(&key) {
            return *known;
        }
        let saved = SavedSource {
            runtime: source.runtime(),
            code: self.add(source.bytes().into()),
            origin: (*source.origin() != Origin::default()).then(|| self.add(key.1.clone())),
        };
        self.sources.insert(key, saved);
        saved
    }

    pub fn add_instance(&mut self, instance: &mut Instance) -> Result<Span, Error> {
        self.engines.add(instance);
        Ok(self.add(instance.snapshot()?))
    }

    pub fn finish(
        mut self,
        manifest: &Manifest,
        now: Millis,
        head: &impl Serialize,
    ) -> Result<Vec<u8>, Error> {
        let head =
            serde_json::to_string(head).map_err(|fault| ErrorCode::Internal.because(fault))?;
        let preamble = Preamble {
            version: VERSION,
            game: &manifest.id,
            saved_at: now,
            engines: self.add(self.engines.to_bytes()),
            head: &head,
        };
        let parts: Vec<&[u8]> = self.parts.iter().map(Vec::as_slice).collect();
        Ok(ENVELOPE.seal(&preamble, &parts)?)
    }
}

/// A save may come from anywhere, so all that is read from it is checked again.
pub(crate) struct SaveReader<'a> {
    manifest: &'a Manifest,
    fuel: Option<u64>,
    data: &'a [u8],
    /// How far this host's clock is ahead of the saved times.
    clock_offset: Millis,
    sources: HashMap<SavedSource, BuiltPolicy>,
    engines: CarriedEngines,
}

fn part(data: &[u8], span: Span) -> Result<&[u8], Error> {
    let part = data
        .get(span.start..)
        .and_then(|rest| rest.get(..span.length));
    part.ok_or_else(|| damaged_save("a part lies outside it"))
}

impl<'a> SaveReader<'a> {
    pub fn open<Head: DeserializeOwned>(
        manifest: &'a Manifest,
        fuel: Option<u64>,
        now: Millis,
        bytes: &'a [u8],
    ) -> Result<(Self, Head), Error> {
        let (preamble, data): (Preamble<'_>, _) = ENVELOPE.open(bytes).map_err(|error| {
            ErrorCode::Invalid.because(format_args!("the save cannot be read: {error}"))
        })?;
        let Preamble {
            version,
            game,
            saved_at,
            engines,
            head,
        } = preamble;
        if version != VERSION {
            return Err(ErrorCode::Invalid.because(format_args!(
                "the save has the format {version}, and this release reads {VERSION}"
            )));
        }
        if game != manifest.id {
            return Err(ErrorCode::Invalid.because(format_args!(
                "the save is of the game {game:.48}, and this is {}",
                manifest.id
            )));
        }
        if !saved_at.is_finite() {
            return Err(damaged_save("its time is no number"));
        }
        let reader = Self {
            manifest,
            fuel,
            data,
            clock_offset: now - saved_at,
            sources: HashMap::new(),
            engines: CarriedEngines::from_bytes(part(data, engines)?)?,
        };
        Ok((reader, serde_json::from_str(head).map_err(damaged_save)?))
    }

    pub fn manifest(&self) -> &'a Manifest {
        self.manifest
    }

    /// Added to a saved time, it gives the same moment on this host's clock, as if no time had passed since the save.
    pub fn clock_offset(&self) -> Millis {
        self.clock_offset
    }

    pub fn bytes(&self, span: Span) -> Result<&'a [u8], Error> {
        part(self.data, span)
    }

    pub fn source(&mut self, saved: SavedSource) -> Result<BuiltPolicy, Error> {
        if let Some(known) = self.sources.get(&saved) {
            return Ok(known.clone());
        }
        let origin = match saved.origin {
            Some(span) => serde_json::from_slice(self.bytes(span)?).map_err(damaged_save)?,
            None => Origin::default(),
        };
        let code = self.bytes(saved.code)?.into();
        let source = BuiltPolicy::stored(self.manifest, saved.runtime, code, origin)
            .map_err(|error| unfit_save(error.message))?;
        self.sources.insert(saved, source.clone());
        Ok(source)
    }

    pub fn compile(&self, source: &BuiltPolicy) -> Result<Artifact, Error> {
        source.compile(self.manifest, self.fuel).map_err(|error| {
            if error.is_policy_fault() {
                unfit_save(error.message)
            } else {
                error
            }
        })
    }

    pub fn instance(&self, artifact: &Artifact, span: Span) -> Result<Instance, Error> {
        Ok(artifact.resume_saved(self.bytes(span)?, &self.engines)?)
    }
}
