//! A replay's JSON text, piece by piece.

use napi_derive::napi;
use playerthree::host;

use crate::failure::Result;

#[napi]
pub struct ReplayReader(host::ReplayReader);

impl From<host::ReplayReader> for ReplayReader {
    fn from(reader: host::ReplayReader) -> Self {
        Self(reader)
    }
}

#[napi]
impl ReplayReader {
    /// The next piece, or `null` after the last.
    #[napi(catch_unwind)]
    pub fn next_piece(&mut self) -> Result<Option<String>> {
        Ok(self.0.next().transpose()?)
    }
}
