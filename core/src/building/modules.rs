//! A policy in several files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::limits::PolicyLimits;
use crate::model::{Error, ErrorCode};
use crate::sandbox::{PolicyCode, PolicyError, bundler};

/// The most files that a policy may have.
pub const MAX_MODULES: usize = bundler::MAX_MODULES;
const PATH_MAX_BYTES: usize = 200;
/// Types, comments and white space are not in the artifact, so the files may be this many times its limit.
const SOURCE_FACTOR: usize = 4;

/// JS, TypeScript and JSON files by their paths, and the one that exports `think`. Stores hold this form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modules {
    entry: String,
    files: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    include: Vec<String>,
}

/// How a policy's files differ from earlier ones.
#[derive(Clone, Debug, Default)]
pub struct ModuleChanges {
    /// The new text of each file that has changed. `None` removes the file.
    pub files: Vec<(String, Option<String>)>,
    /// `None` keeps the entry.
    pub entry: Option<String>,
    /// `None` keeps the skill files that run first.
    pub include: Option<Vec<String>>,
}

/// `./a.ts` and `a.ts` are one file.
fn plain_path(path: &str) -> Result<String, Error> {
    let path = path.trim_start_matches("./");
    let is_odd = |character: char| character.is_control() || character == '\\';
    if path.is_empty() || path.len() > PATH_MAX_BYTES || path.contains(is_odd) {
        return Err(ErrorCode::Invalid.because(format_args!(
            "a module's path must have 1 to {PATH_MAX_BYTES} bytes, with / between its parts"
        )));
    }
    Ok(path.into())
}

impl Modules {
    /// `files` has each file's path and text. `entry` is one of the paths.
    pub fn new(
        entry: &str,
        files: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, Error> {
        let files = files.into_iter().map(|(path, text)| (path, Some(text)));
        Self::of(&ModuleChanges {
            files: files.collect(),
            entry: Some(entry.into()),
            include: None,
        })
    }

    /// The files of `changes` alone.
    pub fn of(changes: &ModuleChanges) -> Result<Self, Error> {
        let none = Self {
            entry: String::new(),
            files: BTreeMap::new(),
            include: Vec::new(),
        };
        none.changed(changes)
    }

    /// These files with `changes` made.
    pub fn changed(mut self, changes: &ModuleChanges) -> Result<Self, Error> {
        for (path, text) in &changes.files {
            match text {
                Some(text) => self.files.insert(plain_path(path)?, text.clone()),
                None => self.files.remove(&plain_path(path)?),
            };
        }
        if let Some(entry) = &changes.entry {
            self.entry = plain_path(entry)?;
        }
        if let Some(include) = &changes.include {
            self.include.clone_from(include);
        }
        if !self.files.contains_key(&self.entry) {
            return Err(ErrorCode::Invalid.because("entry must be the path of one of the modules"));
        }
        Ok(self)
    }

    pub(super) fn admit(&self, limits: &PolicyLimits) -> Result<(), PolicyError> {
        let (count, bytes) = (self.files.len(), self.bytes());
        let limit = SOURCE_FACTOR * limits.max_artifact_bytes as usize;
        if count > MAX_MODULES {
            Err(PolicyCode::TooLarge.because(format_args!(
                "there are {count} modules, and the limit is {MAX_MODULES}"
            )))
        } else if bytes > limit {
            Err(PolicyCode::TooLarge.because(format_args!(
                "the modules have {bytes} bytes, and the limit is {limit}"
            )))
        } else {
            Ok(())
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.files.values().map(String::len).sum()
    }

    pub(super) fn entry(&self) -> &str {
        &self.entry
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files
            .iter()
            .map(|(path, text)| (path.as_str(), text.as_str()))
    }

    pub(super) fn include(&self) -> &[String] {
        &self.include
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_replace_add_and_remove_files_and_keep_the_rest() {
        let file = |path: &str, text: &str| (path.to_string(), text.to_string());
        let base = Modules::new(
            "./a.ts",
            [file("a.ts", "1"), file("b.ts", "2"), file("c.ts", "3")],
        )
        .unwrap();
        let mut changes = ModuleChanges {
            files: vec![
                ("./b.ts".into(), Some("4".into())),
                ("c.ts".into(), None),
                ("d.ts".into(), Some("5".into())),
            ],
            ..ModuleChanges::default()
        };
        let changed = base.clone().changed(&changes).unwrap();
        assert_eq!(
            Vec::from_iter(changed.files()),
            [("a.ts", "1"), ("b.ts", "4"), ("d.ts", "5")]
        );
        changes.entry = Some("c.ts".into());
        assert_eq!(base.changed(&changes).unwrap_err().code, ErrorCode::Invalid);
    }
}
