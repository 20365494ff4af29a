//! A replay's JSON text, piece by piece.

use napi::Result;
use napi_derive::napi;
use playerthree::host;

use crate::failure::throw;

#[napi]
pub struct ReplayReader(host::ReplayReader);

impl From<host::ReplayReader> for ReplayReader {
    fn from(reader: host::ReplayReader) -> Self {
        Self(reader)
    }
}

#[napi]
impl ReplayReader {
    /// `null` after the last piece.
    #[napi(catch_unwind)]
    pub fn next_piece(&mut self) -> Result<Option<String>> {
        throw(self.0.next().transpose())
    }
}
