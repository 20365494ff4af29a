//! TypeScript declarations for the authors of policies.

use super::intents::{TAG, declared, doc_with_roles};
use super::typescript::{comment, declaration, variant_declaration};
use crate::manifest::Manifest;
use crate::schema::expected::quoted;

const HEADER: &str = "\
// What a policy reads and returns. Objects are closed, ranges are inclusive, and a field marked ?
// is left out rather than null. These names are global in a TypeScript policy.";

const THINK_IN_REAL_TIME: &str =
    "Required `think`: runs on each decision tick, and returns [] to send nothing.";
const THINK_IN_TURNS: &str = "Required `think`: runs when the seat is to move. \
    If no intent is accepted, the move is lost.";

// Types rather than declared functions, which would clash with the author's own.
const GLOBALS: &str = "\
type Think = (obs: Observation) => Intent[];
/** Optional `init`: runs once, before the first `think`. */
type Init = (matchData: MatchData) => void;
/** Writes one line of the policy's log. */
declare function log(...values: unknown[]): void;";

/// A declaration file with `Observation`, `MatchData`, each intent, `Intent`, `IntentsByRole`, `log`,
/// and the types `Think`, `Init` and (with observation sections) `Detail` of a policy's globals.
pub fn policy_types(manifest: &Manifest) -> String {
    let think = match manifest.control.turns {
        Some(_) => THINK_IN_TURNS,
        None => THINK_IN_REAL_TIME,
    };
    let mut blocks = vec![HEADER.to_owned(), comment(think, "") + GLOBALS];
    if manifest.observation_scope.is_some() {
        let doc = "Optional `detail`: the sections to get in full, besides the role's own.";
        let sections = union(manifest.observation_sections().iter().map(quoted));
        blocks.push(format!(
            "{}type Detail = \"all\" | ({sections})[];",
            comment(doc, "")
        ));
    }
    blocks.push(declaration("Observation", &manifest.observation));
    let match_data = manifest
        .match_data
        .as_ref()
        .map(|schema| declaration("MatchData", schema));
    blocks.push(match_data.unwrap_or_else(|| "type MatchData = null;".to_owned()));
    blocks.extend(declared(manifest).map(|(kind, intent, params)| {
        comment(&doc_with_roles(manifest, intent), "")
            + &variant_declaration(&intent.type_name, TAG, kind, params)
    }));
    let intents = union(
        manifest
            .intents
            .values()
            .map(|intent| intent.type_name.clone()),
    );
    blocks.push(format!("type Intent = {intents};"));
    blocks.push(intents_by_role(manifest));
    blocks.join("\n\n") + "\n"
}

fn intents_by_role(manifest: &Manifest) -> String {
    let mut by_role = vec![Vec::new(); manifest.roles.len()];
    for intent in manifest.intents.values() {
        for role in &intent.roles {
            by_role[*role].push(intent.type_name.clone());
        }
    }
    let line = |(role, names)| format!("  {}: {};\n", quoted(role), union(names));
    let lines: String = manifest.roles.iter().zip(by_role).map(line).collect();
    format!("/** What each role may send. */\ntype IntentsByRole = {{\n{lines}}};")
}

fn union(choices: impl IntoIterator<Item = String>) -> String {
    let choices = Vec::from_iter(choices);
    if choices.is_empty() {
        "never".to_owned()
    } else {
        choices.join(" | ")
    }
}
