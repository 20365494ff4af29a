//! Reads the files that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Unable;

/// The file's name in messages.
pub(super) fn name_of(path: &Path) -> String {
    if path == "-" {
        "<stdin>".into()
    } else {
        path.display().to_string()
    }
}

/// Reads at most one byte more than `limit`, so that the caller can tell that the file is too large.
pub(super) fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Unable> {
    let mut bytes = Vec::new();
    let source: io::Result<Box<dyn Read>> = if path == "-" {
        Ok(Box::new(io::stdin()))
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    let read = source.and_then(|source| source.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes)
        .map_err(|error| Unable(format!("{}: {error}", name_of(path))))
}
