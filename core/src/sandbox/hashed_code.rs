//! A policy's code together with its SHA-256.

use std::ops::Deref;
use std::sync::OnceLock;

use sha2::digest::Output;
use sha2::{Digest, Sha256};

/// Code that is hashed at most once, when the hash is first needed. The code cannot change and no hash
/// can be put in from outside, so the two always belong together.
pub(crate) struct HashedCode<Code> {
    code: Code,
    sha256: OnceLock<Output<Sha256>>,
}

impl<Code: AsRef<[u8]>> HashedCode<Code> {
    pub fn new(code: Code) -> Self {
        Self {
            code,
            sha256: OnceLock::new(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        self.code.as_ref()
    }

    /// `{:x}` prints it as lowercase hex.
    pub fn sha256(&self) -> Output<Sha256> {
        *self.sha256.get_or_init(|| Sha256::digest(self.bytes()))
    }
}

impl<Code> Deref for HashedCode<Code> {
    type Target = Code;

    fn deref(&self) -> &Code {
        &self.code
    }
}
