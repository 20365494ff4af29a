//! What a transaction writes besides its record.

use crate::library::store::{Expected, RecordKind, Write};

/// Code is written before the record that names it, and deleted after, so a store that only keeps the
/// order of writes is never left pointing at nothing.
#[derive(Default)]
pub(in crate::library) struct Attachments {
    before: Vec<Write>,
    after: Vec<Write>,
}

impl Attachments {
    pub fn put(&mut self, kind: RecordKind, key: String, text: String, expected: Expected) {
        self.before.push(Write {
            kind,
            key,
            value: Some(text),
            expected,
        });
    }

    pub fn delete(&mut self, kind: RecordKind, key: String) {
        self.after.push(Write {
            kind,
            key,
            value: None,
            expected: Expected::Anything,
        });
    }

    pub fn write_before(&mut self, writes: Vec<Write>) {
        self.before.extend(writes);
    }

    pub fn write_after(&mut self, writes: Vec<Write>) {
        self.after.extend(writes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// All the writes of the commit, with that of the record in its place.
    pub(super) fn around(self, record: Write) -> Vec<Write> {
        let mut writes = self.before;
        writes.push(record);
        writes.extend(self.after);
        writes
    }
}
