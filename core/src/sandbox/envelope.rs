//! The bytes of a snapshot: a mark, the engine's id, a head, raw data, and a checksum of all that.

use std::fmt;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::{PolicyError, engine_id};

/// Why a snapshot could not be made or restored. The instance is then as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SnapshotError {
    /// The bytes are damaged or belong elsewhere, or there is no live instance to save.
    Refused(String),
    /// The host failed, for instance for lack of memory.
    Host(PolicyError),
}

impl SnapshotError {
    pub(crate) fn damaged() -> Self {
        Self::Refused("the snapshot is damaged".into())
    }
}

impl From<PolicyError> for SnapshotError {
    fn from(error: PolicyError) -> Self {
        Self::Host(error)
    }
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => reason.fmt(f),
            Self::Host(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for SnapshotError {}

/// One kind of snapshot.
pub(crate) struct Envelope {
    pub mark: &'static [u8; 8],
    pub holds: &'static str,
}

impl Envelope {
    pub fn seal(&self, head: &impl Serialize, data: &[&[u8]]) -> Result<Vec<u8>, SnapshotError> {
        let mut bytes =
            postcard::to_extend(&(engine_id(), head), self.mark.to_vec()).map_err(PolicyError::host)?;
        let rest = data.iter().map(|part| part.len()).sum::<usize>() + size_of::<u64>();
        bytes.try_reserve_exact(rest).map_err(PolicyError::host)?;
        data.iter().for_each(|part| bytes.extend_from_slice(part));
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// The checksum finds accidents. Anyone can forge one, so the head and data are still untrusted.
    pub fn open<'a, Head: Deserialize<'a>>(
        &self,
        bytes: &'a [u8],
    ) -> Result<(Head, &'a [u8]), SnapshotError> {
        if !bytes.starts_with(self.mark) {
            return Err(SnapshotError::Refused(format!("the bytes are not a snapshot of {}", self.holds)));
        }
        let sealed = bytes
            .split_last_chunk()
            .filter(|(sealed, sum)| XxHash3_64::oneshot(sealed).to_le_bytes() == **sum);
        let body = sealed
            .and_then(|(sealed, _)| sealed.strip_prefix(self.mark))
            .ok_or_else(SnapshotError::damaged)?;
        let (engine, body): (&str, _) =
            postcard::take_from_bytes(body).map_err(|_| SnapshotError::damaged())?;
        if engine != engine_id() {
            let ours = engine_id();
            return Err(SnapshotError::Refused(format!(
                "the snapshot is from engine {engine:.40}, and this is {ours}"
            )));
        }
        postcard::take_from_bytes(body).map_err(|_| SnapshotError::damaged())
    }
}
