//! The Agent Skills that are served: the game's own, its reference, and ours on how to play.

use std::collections::HashSet;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::facts::{Facts, joined};
use super::frontmatter;
use super::skill_file::SkillFile;
use super::topics::Topics;
use crate::manifest::{Manifest, Skill};

const ENTRY: &str = "SKILL.md";

/// A skill as agents get it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServedSkill {
    /// The directory's name.
    pub name: String,
    /// When an agent should read it.
    pub description: String,
    /// The frontmatter of its `SKILL.md`, as an object.
    pub frontmatter: Value,
    /// Its files. One is `SKILL.md`.
    pub files: Vec<SkillFile>,
}

pub(super) fn served(manifest: &Manifest, facts: &Facts, topics: &Topics) -> Vec<ServedSkill> {
    let how_to_play = [
        Some((
            "commander",
            "From lobby to outcome: the order of calls, waiting and errors.",
            include_str!("prose/skill-commander.md"),
        )),
        Some((
            "inputs",
            "The ways to send intents, their limits, and what acks mean.",
            include_str!("prose/skill-inputs.md"),
        )),
        Some((
            "owner",
            "Working for the seat's owner: the mandate and what you may do.",
            include_str!("prose/skill-owner.md"),
        )),
        manifest.control.policy.as_ref().map(|_| {
            (
                "policy-author",
                "How to write, test and debug a policy.",
                include_str!("prose/skill-policy-author.md"),
            )
        }),
    ];
    let how_to_play = how_to_play
        .into_iter()
        .flatten()
        .map(|(name, description, body)| {
            generated(
                format!("playerthree-{name}"),
                description,
                &facts.render(body),
            )
        });
    let skills = manifest
        .skills
        .iter()
        .cloned()
        .chain([reference(manifest, facts, topics)])
        .chain(how_to_play);
    skills.map(|skill| serve(&manifest.id, skill)).collect()
}

fn generated(name: String, description: &str, body: &str) -> Skill {
    // A JSON string is a YAML string too.
    let entry = format!(
        "---\nname: {name}\ndescription: {}\n---\n\n{body}\n",
        json!(description)
    );
    Skill {
        name,
        description: description.to_owned(),
        files: [(ENTRY.to_owned(), entry)].into(),
    }
}

fn reference(manifest: &Manifest, facts: &Facts, topics: &Topics) -> Skill {
    let mut files = Vec::new();
    let mut body = facts.render(include_str!("prose/skill-reference.md"));
    // The list of files is a paragraph of its own.
    body.push('\n');
    if !manifest.doc.is_empty() {
        body += "\n- RULES.md — The core rules.";
        files.push(("RULES.md".to_owned(), manifest.doc.clone()));
    }
    let mut stems = HashSet::new();
    for (topic, pages) in &topics.pages {
        let stem = unused_stem(topic, &mut stems);
        let path = |page| {
            if page == 1 {
                format!("{stem}.md")
            } else {
                format!("{stem}.{page}.md")
            }
        };
        let paths: Vec<_> = (1..=pages.len()).map(path).collect();
        let summary = manifest
            .topics
            .get(topic)
            .map(|own| format!(" — {}", own.summary));
        body += &format!("\n- {}{}", joined(&paths), summary.unwrap_or_default());
        files.extend(paths.into_iter().zip(pages.iter().cloned()));
    }
    let description = "The rules and every briefing topic, as files.";
    let mut skill = generated(format!("{}-reference", manifest.id), description, &body);
    skill.files.extend(files);
    skill
}

/// The topics `intent/a.b` and `intent/a_b` would share a path, so the later gets `intent/a_b-2`.
fn unused_stem(topic: &str, taken: &mut HashSet<String>) -> String {
    let plain = topic.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"/-_".contains(c),
        "_",
    );
    let mut stem = plain.clone();
    let mut count = 1;
    while !taken.insert(stem.clone()) {
        count += 1;
        stem = format!("{plain}-{count}");
    }
    stem
}

fn serve(
    game: &str,
    Skill {
        name,
        description,
        files,
    }: Skill,
) -> ServedSkill {
    // A manifest accepts some frontmatter that YAML does not, such as a colon in a plain description.
    let frontmatter = frontmatter::read(&files[ENTRY])
        .unwrap_or_else(|| json!({"name": name, "description": description}));
    let file = |(path, text): (String, String)| SkillFile {
        uri: format!("skill://{game}/{name}/{path}"),
        digest: format!("sha256:{:x}", Sha256::digest(&text)),
        path,
        text,
    };
    ServedSkill {
        files: files.into_iter().map(file).collect(),
        name,
        description,
        frontmatter,
    }
}
