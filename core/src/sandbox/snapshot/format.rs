//! The bytes of one policy's rollback snapshot, and of its save.

use super::basis::{Settings, SnapshotBasis};
use super::carried::{CarriedEngines, EngineHead};
use super::envelope::{Envelope, SnapshotError};
use super::state::SavedState;
use crate::limits::Runtime;
use crate::sandbox::js::{EngineId, FIRST_ENGINE};

/// A snapshot of a wasm policy, or of a JS one on the first engine. It means the first rewriter.
const PLAIN: Envelope = Envelope {
    mark: b"P3POLICY",
    holds: "one policy",
};
/// A snapshot whose head begins with the id of its JS engine.
const WITH_ENGINE_ID: Envelope = Envelope {
    mark: b"P3POLIC2",
    ..PLAIN
};
/// Its data is a snapshot of either kind, and then the module of the engine that it needs.
const SAVE: Envelope = Envelope {
    mark: b"P3POLSAV",
    ..PLAIN
};

pub(super) struct Snapshot<'a> {
    pub basis: SnapshotBasis,
    pub state: SavedState,
    /// The contents of the memory blocks that `state` lists.
    pub data: &'a [u8],
}

pub(super) fn write_snapshot(
    SnapshotBasis { settings, engine }: SnapshotBasis,
    state: SavedState,
    data: &[&[u8]],
) -> Result<Vec<u8>, SnapshotError> {
    match engine {
        None | Some(FIRST_ENGINE) => PLAIN.seal(&(settings, state), data),
        Some(id) => WITH_ENGINE_ID.seal(&(id, settings, state), data),
    }
}

pub(super) fn read_snapshot(bytes: &[u8]) -> Result<Snapshot<'_>, SnapshotError> {
    let (engine, settings, state, data) = if bytes.starts_with(WITH_ENGINE_ID.mark) {
        let ((id, settings, state), data): ((EngineId, _, _), _) = WITH_ENGINE_ID.open(bytes)?;
        (Some(id), settings, state, data)
    } else {
        let ((settings, state), data): ((Settings, _), _) = PLAIN.open(bytes)?;
        let engine = (settings.runtime() == Runtime::Js).then_some(FIRST_ENGINE);
        (engine, settings, state, data)
    };
    Ok(Snapshot {
        basis: SnapshotBasis { settings, engine },
        state,
        data,
    })
}

pub(super) fn write_save(
    snapshot: &[u8],
    engines: &CarriedEngines,
) -> Result<Vec<u8>, SnapshotError> {
    let data: Vec<_> = std::iter::once(snapshot).chain(engines.modules()).collect();
    SAVE.seal(&(snapshot.len(), engines.heads()), &data)
}

/// The snapshot in `bytes`, and its engines if they are a save.
pub(super) fn unwrap_save(bytes: &[u8]) -> Result<(&[u8], Option<CarriedEngines>), SnapshotError> {
    if !bytes.starts_with(SAVE.mark) {
        return Ok((bytes, None));
    }
    let ((snapshot_bytes, heads), data): ((usize, Vec<EngineHead>), _) = SAVE.open(bytes)?;
    let (snapshot, modules) = data
        .split_at_checked(snapshot_bytes)
        .ok_or_else(SnapshotError::damaged)?;
    Ok((snapshot, Some(CarriedEngines::from_parts(&heads, modules)?)))
}

#[cfg(test)]
mod tests {
    use crate::sandbox::rewrite;

    #[test]
    fn snapshots_that_name_no_engine_have_the_rewriter_that_they_began_with() {
        assert_eq!(
            rewrite::REVISION,
            1,
            "give the snapshots of wasm policies a new mark, and keep a way to restore the old ones"
        );
    }
}
