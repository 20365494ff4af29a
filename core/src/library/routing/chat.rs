//! The last messages between an owner and their commanders.

use std::collections::VecDeque;

use crate::library::types::ChatEntry;

use crate::control::chat::ChatLimit;
use crate::host::{Error, Millis};

const KEPT_ENTRIES: usize = 100;

pub(super) struct OwnerChat {
    /// Limits the owner's messages. An agent's are limited for each role.
    limit: ChatLimit,
    entries: VecDeque<ChatEntry>,
}

impl Default for OwnerChat {
    fn default() -> Self {
        Self {
            limit: ChatLimit::for_owner(),
            entries: VecDeque::new(),
        }
    }
}

impl OwnerChat {
    pub fn add_from_owner(&mut self, entry: ChatEntry, now: Millis) -> Result<(), Error> {
        self.limit.spend(now)?;
        self.add(entry);
        Ok(())
    }

    pub fn add(&mut self, entry: ChatEntry) {
        if self.entries.len() == KEPT_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
    }

    pub fn entries(&self) -> impl Iterator<Item = &ChatEntry> {
        self.entries.iter()
    }
}
