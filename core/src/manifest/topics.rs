//! The briefing pages that a game writes itself.

use indexmap::IndexMap;

use super::{GENERATED_TOPIC_ROOTS, TOPIC_INDEX_MAX, TOPIC_SUMMARY_MAX, TOPIC_TEXT_MAX};
use crate::schema::cursor::{Cursor, all, utf16_len};
use crate::schema::grammar::Grammar;

static TOPIC_NAME: Grammar = Grammar::new("^[a-z][a-z0-9-]*(/[a-z0-9-]+)*$", 64);

/// One page of the briefing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    /// Its line in the index.
    pub summary: String,
    /// The page.
    pub text: String,
}

pub(super) fn read_topics(at: &Cursor<'_>) -> Option<IndexMap<String, Topic>> {
    let mut index_length = 0;
    let topics = all(at.entries()?.map(|(name, at)| {
        let name = read_name(&at, name);
        let members = at.members(&["summary", "text"])?;
        let summary = read_summary(&members.get("summary"));
        let text = members.get("text").text(1..=TOPIC_TEXT_MAX);
        let (name, summary) = name.zip(summary)?;
        index_length += utf16_len(&format!("{name} — {summary}\n"));
        Some((
            name,
            Topic {
                summary,
                text: text?,
            },
        ))
    }));
    // The last line has no line break.
    let length = index_length.saturating_sub(1);
    let problem = format_args!(
        "the index of names and summaries must be at most {TOPIC_INDEX_MAX} characters long, not {length}"
    );
    at.require(length <= TOPIC_INDEX_MAX, problem).and(topics)
}

fn read_name(at: &Cursor<'_>, name: &str) -> Option<String> {
    let root = name.split_once('/').map_or(name, |(root, _)| root);
    at.require(
        !GENERATED_TOPIC_ROOTS.contains(&root),
        format_args!("\"{root}\" is reserved for generated topics"),
    )?;
    at.key(name, &TOPIC_NAME)
}

fn read_summary(at: &Cursor<'_>) -> Option<String> {
    let summary = at.text(1..=TOPIC_SUMMARY_MAX)?;
    at.require(!summary.contains(['\r', '\n']), "must be one line")
        .map(|()| summary)
}
