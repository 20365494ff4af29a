//! The bytes of a snapshot: a mark, the format's name, a head, raw data, and a checksum of all that.

use std::fmt;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::sandbox::{PolicyCode, PolicyError};

/// Names this layout of an envelope. Save games hold it, so every later release must open it. It is spelt as
/// the engine id of the release that began it, and does not follow the engine.
const FORMAT: &str = "0.1.0+65053a8a200a90fb";

/// Why a snapshot could not be made or restored. The instance is then as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

    /// For a failure to compile or instantiate. Unless it is the host's, only a save's engine can cause one.
    pub(super) fn of_engine(error: PolicyError) -> Self {
        match error.code {
            PolicyCode::HostError => Self::Host(error),
            _ => Self::Refused(format!(
                "the save's JS engine is refused: {}",
                error.message
            )),
        }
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
    /// What such a snapshot is of, for messages: "one policy".
    pub holds: &'static str,
}

impl Envelope {
    pub fn seal(&self, head: &impl Serialize, data: &[&[u8]]) -> Result<Vec<u8>, SnapshotError> {
        let mut bytes =
            postcard::to_extend(&(FORMAT, head), self.mark.to_vec()).map_err(PolicyError::host)?;
        let rest = data.iter().map(|part| part.len()).sum::<usize>() + size_of::<u64>();
        bytes.try_reserve_exact(rest).map_err(PolicyError::host)?;
        for part in data {
            bytes.extend_from_slice(part);
        }
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// The checksum finds accidents. Anyone can forge one, so the head and data are still untrusted.
    pub fn open<'a, Head: Deserialize<'a>>(
        &self,
        bytes: &'a [u8],
    ) -> Result<(Head, &'a [u8]), SnapshotError> {
        if !bytes.starts_with(self.mark) {
            return Err(SnapshotError::Refused(format!(
                "the bytes are not a snapshot of {}",
                self.holds
            )));
        }
        let sealed = bytes
            .split_last_chunk()
            .filter(|(sealed, sum)| XxHash3_64::oneshot(sealed).to_le_bytes() == **sum);
        let body = sealed
            .and_then(|(sealed, _)| sealed.strip_prefix(self.mark))
            .ok_or_else(SnapshotError::damaged)?;
        let (format, body): (&str, _) =
            postcard::take_from_bytes(body).map_err(|_| SnapshotError::damaged())?;
        if format != FORMAT {
            return Err(SnapshotError::Refused(format!(
                "the snapshot has the format {format:.40}, and this release reads {FORMAT}"
            )));
        }
        postcard::take_from_bytes(body).map_err(|_| SnapshotError::damaged())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_format_is_named() {
        let envelope = Envelope {
            mark: b"EXAMPLES",
            holds: "an example",
        };
        let mut bytes = postcard::to_extend(&("9.0.0", ()), envelope.mark.to_vec()).unwrap();
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        let reason = format!("the snapshot has the format 9.0.0, and this release reads {FORMAT}");
        assert_eq!(
            envelope.open::<()>(&bytes),
            Err(SnapshotError::Refused(reason))
        );
    }
}
