//! The Agent Skills that a game ships.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use super::SKILL_PATH_PATTERN;
use super::frontmatter::Frontmatter;
use crate::schema::cursor::{Cursor, all};
use crate::schema::echo::Echo;
use crate::schema::grammar::Grammar;

static SKILL_NAME: Grammar = Grammar::new("^[a-z0-9]+(-[a-z0-9]+)*$", 64);
static SKILL_PATH: Grammar = Grammar::new(SKILL_PATH_PATTERN, 200);

/// A directory of instructions and code for agents.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Skill {
    /// The directory's name.
    pub name: String,
    /// When an agent should read it.
    pub description: String,
    /// The text of each file, by relative path.
    #[serde(deserialize_with = "files_in_order")]
    pub files: IndexMap<String, String>,
}

fn files_in_order<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<IndexMap<String, String>, D::Error> {
    let file = |(path, text)| match text {
        Value::String(text) => Ok((path, text)),
        _ => Err(de::Error::custom("a skill file must be a string")),
    };
    Map::deserialize(deserializer)?
        .into_iter()
        .map(file)
        .collect()
}

/// `id` is the game's id, if the one at `id_at` is valid.
pub(super) fn read_skills(
    at: &Cursor<'_>,
    id_at: &Cursor<'_>,
    id: Option<&str>,
) -> Option<Vec<Skill>> {
    let reference = id.map(|id| format!("{id}-reference"));
    if let Some(name) = &reference {
        id_at.require(
            SKILL_NAME.accepts(name),
            format_args!("names the skill \"{name}\", which {SKILL_NAME}"),
        );
    }
    let mut taken = HashSet::new();
    all(at.items()?.map(|at| {
        let members = at.members(&["name", "description", "files"])?;
        let name = read_name(&members.get("name"), reference.as_deref(), &mut taken);
        let description = members.get("description").text(1..=1024);
        let files = read_files(&members.get("files"), name.as_deref());
        Some(Skill {
            name: name?,
            description: description?,
            files: files?,
        })
    }))
}

fn read_name(
    at: &Cursor<'_>,
    reference: Option<&str>,
    taken: &mut HashSet<String>,
) -> Option<String> {
    let name = at.name(&SKILL_NAME)?;
    let generated = reference == Some(&name) || name.starts_with("playerthree-");
    at.require(
        !generated,
        format_args!("\"{name}\" is reserved for a generated skill"),
    )?;
    at.require(
        taken.insert(name.clone()),
        format_args!("\"{name}\" is the name of an earlier skill"),
    )?;
    Some(name)
}

fn read_files(at: &Cursor<'_>, skill: Option<&str>) -> Option<IndexMap<String, String>> {
    let files = all(at.entries()?.map(|(path, at)| {
        at.key(path, &SKILL_PATH)
            .zip(at.string().map(str::to_owned))
    }));
    let entry = at.member("SKILL.md");
    check_entry(&entry, entry.present()?.as_str()?, skill);
    files
}

fn check_entry(at: &Cursor<'_>, text: &str, skill: Option<&str>) {
    let Some(frontmatter) = Frontmatter::of(text) else {
        return at.fault("must open with frontmatter between two --- lines");
    };
    match (frontmatter.get("name"), skill) {
        (None, _) => at.fault("the frontmatter must have a name"),
        (Some(name), Some(skill)) if name != skill => {
            at.fault(format_args!(
                "the frontmatter's name must be \"{skill}\", not \"{}\"",
                Echo(&name)
            ));
        }
        _ => {}
    }
    if frontmatter.get("description").is_none() {
        at.fault("the frontmatter must have a description");
    }
}
