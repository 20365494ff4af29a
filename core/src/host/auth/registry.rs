//! The tokens of all of a host's matches, for threads that have only a token to go by.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::control::mail::TokenHandle;
use crate::control::principal::TokenHash;

/// Clones share it.
#[derive(Clone, Default)]
pub(crate) struct TokenRegistry(Arc<Mutex<HashMap<TokenHash, Arc<TokenHandle>>>>);

impl TokenRegistry {
    pub fn find(&self, hash: &TokenHash) -> Option<Arc<TokenHandle>> {
        self.0.lock().get(hash).cloned()
    }

    pub(super) fn add(&self, hash: TokenHash, handle: &Arc<TokenHandle>) {
        self.0.lock().insert(hash, Arc::clone(handle));
    }

    pub(super) fn remove(&self, hash: &TokenHash) {
        self.0.lock().remove(hash);
    }
}
