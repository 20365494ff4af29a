//! Pages of topics and skill files, as structured results and as the text that a model reads.

use serde::Serialize;

use super::SkillFile;
use super::size::{leading_lines, prefix, utf16_len};
use crate::data::{Emit, Serde, Value, Writer};
use crate::manifest::SKILL_PAGE_MAX;
use crate::object;

/// One page of a topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TopicPage {
    /// The topic's name.
    pub topic: String,
    /// Which page this is, from 1.
    pub page: usize,
    /// How many there are.
    pub pages: usize,
    /// The page, without the newline at which it was cut.
    pub text: String,
    /// The page after it, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<NextPage>,
}

/// What to ask for to go on reading a topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NextPage {
    /// The topic's name.
    pub topic: String,
    /// The page's number.
    pub page: usize,
}

/// A part of a skill's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SkillPage {
    /// The skill's name.
    pub name: String,
    /// The file's path within the skill.
    pub path: String,
    /// Where `text` starts, in UTF-16 units.
    pub offset: usize,
    /// The length of the whole file.
    pub total: usize,
    /// The part.
    pub text: String,
    /// The offset of the next part, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<usize>,
}

/// Cuts a topic into pages of at most `max` units. There is always one.
pub(super) fn paginate(mut text: &str, max: usize) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let page = leading_lines(text, max);
        text = &text[page.len()..];
        if text.is_empty() {
            pages.push(page.to_owned());
            return pages;
        }
        pages.push(page.strip_suffix('\n').unwrap_or(page).to_owned());
    }
}

impl TopicPage {
    pub(super) fn of(topic: &str, pages: &[String], page: usize) -> Option<Self> {
        let text = pages.get(page.checked_sub(1)?)?.clone();
        Some(Self {
            topic: topic.to_owned(),
            page,
            pages: pages.len(),
            text,
            next: (page < pages.len()).then(|| NextPage {
                topic: topic.to_owned(),
                page: page + 1,
            }),
        })
    }
}

impl SkillPage {
    /// An offset inside a surrogate pair moves back to its start.
    pub(super) fn of(name: &str, file: &SkillFile, offset: usize) -> Option<Self> {
        let total = utf16_len(&file.text);
        if offset > total {
            return None;
        }
        let skipped = prefix(&file.text, offset);
        let text = leading_lines(&file.text[skipped.len()..], SKILL_PAGE_MAX).to_owned();
        let offset = utf16_len(skipped);
        let next = Some(offset + utf16_len(&text)).filter(|next| *next < total);
        Some(Self {
            name: name.to_owned(),
            path: file.path.clone(),
            offset,
            total,
            text,
            next,
        })
    }
}

impl Emit for TopicPage {
    fn emit(&self, out: &mut Writer) {
        Serde(self).emit(out);
    }
}

impl Emit for SkillPage {
    fn emit(&self, out: &mut Writer) {
        Serde(self).emit(out);
    }
}

/// The text content of a written [`TopicPage`]. One of several ends in a line with the next call,
/// which names `role` if one is given.
pub fn topic_text(page: Value<'_>, role: Option<&str>) -> String {
    let number = |key| page.get(key).and_then(Value::as_f64).unwrap_or(1.0);
    let text = text_of(page);
    let position = format!("page {}/{}", number("page"), number("pages"));
    match page.get("next") {
        Some(next) => {
            let call = object! { "topic" => next.get("topic"), "page" => next.get("page"), "role" => role };
            format!(
                "{text}\n[{position} — next: game_briefing {}]",
                call.root().to_json()
            )
        }
        None if number("pages") > 1.0 => format!("{text}\n[{position} — end of topic]"),
        None => text.to_owned(),
    }
}

/// The text content of a written [`SkillPage`]. If more follows, it ends in a line with the next call.
pub fn skill_text(page: Value<'_>) -> String {
    let text = text_of(page);
    let Some(next) = page.get("next") else {
        return text.to_owned();
    };
    let call = object! { "name" => page.get("name"), "path" => page.get("path"), "offset" => next };
    let newline = if text.ends_with('\n') { "" } else { "\n" };
    format!(
        "{text}{newline}[… continues: game_skill {}]",
        call.root().to_json()
    )
}

fn text_of(page: Value<'_>) -> &str {
    page.get("text").and_then(Value::as_str).unwrap_or_default()
}
