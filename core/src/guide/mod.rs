//! Everything static that an agent is served, generated from a manifest: tools, briefing, topics
//! and skills. Sizes are in UTF-16 code units, and no valid manifest makes a result outgrow its cap.

mod briefing;
mod digest;
mod facts;
mod frontmatter;
mod intents;
mod match_data;
mod observation;
mod pages;
mod shorten;
mod size;
mod skill_file;
mod skills;
mod starter;
mod template;
mod tools;
mod topics;
mod types;
mod typescript;

use std::sync::Arc;

pub use briefing::Briefed;
#[cfg(test)]
pub(crate) use briefing::Briefing;
pub(crate) use briefing::COMMANDS_MAX;
pub(crate) use facts::batch_size;
pub use observation::{OBSERVATION_PAGE_MAX, ObservationPage, observation_pages, select_fields};
pub use pages::{NextPage, SkillPage, TopicPage, skill_text, topic_text};
pub use skill_file::SkillFile;
pub use skills::ServedSkill;
pub use starter::starter_files;
pub use tools::{TOOL_NAMES, Tool};
pub use types::policy_types;

use crate::data::{Tape, Value};
use crate::manifest::Manifest;
use facts::Facts;
use topics::Topics;

/// What one game tells its agents. It never changes, so a host builds it once.
pub struct Guide {
    manifest: Arc<Manifest>,
    facts: Facts,
    tools: Vec<Tool>,
    topics: Topics,
    skills: Vec<ServedSkill>,
    surface_hash: String,
}

impl Guide {
    /// Generates all of it.
    pub fn new(manifest: &Arc<Manifest>) -> Self {
        Self::with_fuel(manifest, None)
    }

    /// For a host that may budget calls in fuel.
    pub fn with_fuel(manifest: &Arc<Manifest>, fuel: Option<u64>) -> Self {
        let facts = Facts::of(manifest, fuel);
        let tools = tools::offered(manifest, &facts);
        let topics = Topics::new(manifest, &facts);
        let skills = skills::served(manifest, &facts, &topics);
        let surface_hash = digest::surface_hash(manifest, &tools, &skills);
        Self {
            manifest: Arc::clone(manifest),
            facts,
            tools,
            topics,
            skills,
            surface_hash,
        }
    }

    /// The hash that agents pin: lowercase hex SHA-256 over all that is served.
    pub fn surface_hash(&self) -> &str {
        &self.surface_hash
    }

    /// The tools whose mode the game has, in the order of [`TOOL_NAMES`].
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The game's own skills, then `<id>-reference`, then the `playerthree-…` ones.
    pub fn skills(&self) -> &[ServedSkill] {
        &self.skills
    }

    /// Checks the tools against the sizes that clients accept. The error names the tool and the sizes.
    pub fn check_tool_budget(&self) -> Result<(), String> {
        tools::check_budget(&self.tools)
    }

    /// The core briefing. One that would be too long is shortened, and its `start` says so.
    pub fn briefing(&self, seat: &Briefed<'_>) -> Tape {
        briefing::write(self, seat)
    }

    /// One page of a topic, counted from 1. `None` for an unknown topic or page.
    ///
    /// With `match_data`, the topic `match-data` gives those values in place of their description.
    pub fn topic(
        &self,
        topic: &str,
        page: usize,
        match_data: Option<Value<'_>>,
    ) -> Option<TopicPage> {
        match match_data
            .filter(|_| topic == match_data::TOPIC && self.manifest.match_data.is_some())
        {
            Some(data) => TopicPage::of(topic, &match_data::pages(data), page),
            None => TopicPage::of(topic, self.topics.pages.get(topic)?, page),
        }
    }

    /// The part of a skill's file that starts at `offset`. `None` for an unknown file, or past its end.
    pub fn skill_page(&self, name: &str, path: &str, offset: usize) -> Option<SkillPage> {
        let skill = self.skills.iter().find(|skill| skill.name == name)?;
        SkillPage::of(
            name,
            skill.files.iter().find(|file| file.path == path)?,
            offset,
        )
    }
}
