//! Joins a policy's code to the skill files that it includes, and maps lines back to their files.

use std::fmt::{self, Display};

use super::{MAX_POLICY_INCLUDES, Skill};

/// A policy's whole source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Composed {
    /// The included files in order, then the code, with a line break between each two.
    pub source: String,
    /// The name and line count of each of those. Empty when nothing was included.
    parts: Vec<(String, usize)>,
}

impl Composed {
    /// The file (`<skill>/<path>`, or `code`) and the line there that a line of the source came from.
    ///
    /// Lines count from 1. `None` when nothing was included, or the source has no such line.
    pub fn locate(&self, line: u32) -> Option<(&str, u32)> {
        let mut above = (line as usize).checked_sub(1)?;
        for (name, lines) in &self.parts {
            match above.checked_sub(*lines) {
                Some(rest) => above = rest,
                None => return Some((name, above as u32 + 1)),
            }
        }
        None
    }
}

/// Why an include list was refused. An entry is an agent's text, so it is named only by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ComposeError {
    /// The list has more than [`MAX_POLICY_INCLUDES`] entries.
    TooMany,
    /// The entry repeats an earlier one.
    Repeated(usize),
    /// The entry does not end in `.js`.
    NotJs(usize),
    /// No skill has the entry's file.
    Unknown(usize),
}

impl Display for ComposeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooMany => write!(
                f,
                "include: must have at most {MAX_POLICY_INCLUDES} entries"
            ),
            Self::Repeated(index) => write!(f, "include[{index}]: repeats an earlier entry"),
            Self::NotJs(index) => write!(f, "include[{index}]: must be a .js file"),
            Self::Unknown(index) => write!(
                f,
                "include[{index}]: is not the <skill>/<path> of a served file"
            ),
        }
    }
}

impl std::error::Error for ComposeError {}

/// Puts the files that `include` names, each as `<skill>/<path>`, in front of `code`.
pub fn compose_policy(
    skills: &[Skill],
    code: &str,
    include: &[String],
) -> Result<Composed, ComposeError> {
    if include.is_empty() {
        return Ok(Composed {
            source: code.to_owned(),
            parts: Vec::new(),
        });
    }
    if include.len() > MAX_POLICY_INCLUDES {
        return Err(ComposeError::TooMany);
    }
    let mut files = Vec::new();
    for (index, entry) in include.iter().enumerate() {
        if files.iter().any(|(earlier, _)| earlier == entry) {
            return Err(ComposeError::Repeated(index));
        }
        if !entry.ends_with(".js") {
            return Err(ComposeError::NotJs(index));
        }
        files.push((
            entry.as_str(),
            find_file(skills, entry).ok_or(ComposeError::Unknown(index))?,
        ));
    }
    files.push(("code", code));
    Ok(Composed {
        source: files
            .iter()
            .map(|(_, text)| *text)
            .collect::<Vec<_>>()
            .join("\n"),
        parts: files
            .iter()
            .map(|(name, text)| ((*name).to_owned(), text.split('\n').count()))
            .collect(),
    })
}

fn find_file<'a>(skills: &'a [Skill], entry: &str) -> Option<&'a str> {
    let (name, path) = entry.split_once('/')?;
    skills
        .iter()
        .find(|skill| skill.name == name)?
        .files
        .get(path)
        .map(String::as_str)
}
