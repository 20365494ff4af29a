//! The last messages between an owner and their commanders.

use std::collections::VecDeque;

use crate::data::Tape;
use crate::host::bucket::Bucket;
use crate::host::chat::{spend, tell_bucket};
use crate::host::{Error, Millis};

const KEPT_ENTRIES: usize = 100;

pub(super) struct OwnerChat {
    /// Limits the owner's messages. An agent's are limited for each role.
    bucket: Bucket,
    entries: VecDeque<Tape>,
}

impl Default for OwnerChat {
    fn default() -> Self {
        Self {
            bucket: tell_bucket(),
            entries: VecDeque::new(),
        }
    }
}

impl OwnerChat {
    pub fn add_from_owner(&mut self, entry: Tape, now: Millis) -> Result<(), Error> {
        spend(&mut self.bucket, now)?;
        self.add(entry);
        Ok(())
    }

    pub fn add(&mut self, entry: Tape) {
        if self.entries.len() == KEPT_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
    }

    pub fn entries(&self) -> impl Iterator<Item = &Tape> {
        self.entries.iter()
    }
}
