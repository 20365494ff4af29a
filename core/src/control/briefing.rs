//! Answers an agent's requests for the guide, from a seat or from the lobby.

use super::settings::SeatSettings;
use crate::data::{Emit, Tape};
use crate::guide::{Briefed, Guide, SkillPage, TopicPage};
use crate::model::{ArgPath, Bounded, Error, bounded};
use crate::schema::SchemaCode;

const MATCH_DATA_TOPIC: &str = "match-data";

bounded! {
    /// A page of a topic, from 1.
    pub struct PageNumber(u64) = 1..=10_000;
}

/// One page of a topic that the briefing lists.
#[derive(Clone, Debug)]
pub struct TopicRequest {
    /// The topic's name.
    pub topic: String,
    /// Without one, the first.
    pub page: Option<PageNumber>,
    /// The topic `match-data` then has that of the game of which `observe` gives a sample.
    pub sample: bool,
}

/// Part of a file of a skill that the briefing lists.
#[derive(Clone, Debug)]
pub struct SkillRequest {
    /// The skill's name.
    pub name: String,
    /// The file, within the skill.
    pub path: String,
    /// 0, or the `next` of an earlier part.
    pub offset: usize,
}

impl TopicRequest {
    /// `match_data` is called only for the topic of that name.
    pub(crate) fn answer(
        &self,
        guide: &Guide,
        match_data: impl FnOnce() -> Result<Option<Tape>, Error>,
    ) -> Result<TopicPage, Error> {
        let data = if self.topic == MATCH_DATA_TOPIC {
            match_data()?
        } else {
            None
        };
        let find = |page| guide.topic(&self.topic, page, data.as_ref().map(Tape::root));
        let page = self.page.map_or(1, |page| page.get() as usize);
        find(page).ok_or_else(|| match find(1) {
            Some(first) => ArgPath::argument("page").fault(
                SchemaCode::Range,
                format_args!("number (integer 1..{})", first.pages),
            ),
            None => ArgPath::argument("topic").fault(
                SchemaCode::Enum,
                "a name from the briefing's topics, without its summary and with any <…> filled in",
            ),
        })
    }
}

impl SkillRequest {
    pub(crate) fn answer(&self, guide: &Guide) -> Result<SkillPage, Error> {
        let Self { name, path, offset } = self;
        guide.skill_page(name, path, *offset).ok_or_else(|| {
            if guide.skills().iter().all(|skill| skill.name != *name) {
                ArgPath::argument("name").fault(SchemaCode::Enum, "one of the briefing's skills")
            } else if guide.skill_page(name, path, 0).is_none() {
                ArgPath::argument("path")
                    .fault(SchemaCode::Enum, "SKILL.md, or a file that it names")
            } else {
                ArgPath::argument("offset")
                    .fault(SchemaCode::Range, "0, or the `next` of an earlier part")
            }
        })
    }
}

/// The core briefing of a role that has no seat, though it may have a reservation for `team`.
pub(crate) fn brief_unseated(
    guide: &Guide,
    team: Option<usize>,
    role: usize,
    settings: &SeatSettings,
) -> Tape {
    let scopes = settings.scopes.to_tape();
    guide.briefing(&Briefed {
        in_match: false,
        team,
        role,
        teams: None,
        alliances: None,
        scopes: scopes.root(),
        mandate: settings.mandate.as_value(),
    })
}
