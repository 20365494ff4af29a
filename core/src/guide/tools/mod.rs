//! The MCP tools that a game offers.

mod budget;
mod inputs;
mod outputs;
mod summary;

use serde::Serialize;
use serde_json::{Value, json};

pub(super) use budget::check_budget;

use super::facts::Facts;
use crate::manifest::{Control, Manifest};

/// One tool, as `tools/list` describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ToolDefinition"))]
pub struct Tool {
    /// What an agent calls it, such as `game_observe`.
    pub name: &'static str,
    /// The method of a seat's control that it calls.
    pub method: &'static str,
    /// Its name for people.
    pub title: String,
    /// What a model is told about it.
    pub description: String,
    /// The JSON Schema of its arguments. A part that would be too large is left open.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub input_schema: Value,
    /// A JSON Schema that every result fits. It leaves the game's own shapes to the topics.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub output_schema: Value,
    /// MCP's hints on its behaviour.
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub annotations: Value,
    /// Also those that only other games have.
    #[serde(skip)]
    argument_names: Vec<String>,
}

impl Tool {
    pub(crate) fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.argument_names.iter().map(String::as_str)
    }
}

/// Every tool that a game can offer, in the order in which they are listed.
pub const TOOL_NAMES: [&str; DEFINITIONS.len()] = {
    let mut names = [""; DEFINITIONS.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = DEFINITIONS[index].name;
        index += 1;
    }
    names
};

struct Definition {
    name: &'static str,
    method: &'static str,
    title: &'static str,
    is_read_only: bool,
    is_offered: fn(&Control) -> bool,
    input: fn(&Manifest) -> Value,
    output: fn() -> Value,
}

macro_rules! definitions {
    ($(
        $name:literal, $method:literal, $title:literal, $schemas:ident,
        read_only: $read_only:literal $(, needs: $mode:ident)?;
    )*) => {
        [$(Definition {
            name: $name,
            method: $method,
            title: $title,
            is_read_only: $read_only,
            is_offered: |_control| true $(&& _control.$mode.is_some())?,
            input: inputs::$schemas,
            output: outputs::$schemas,
        }),*]
    };
}

const DEFINITIONS: &[Definition] = &definitions! {
    "game_briefing", "briefing", "Read the briefing", briefing, read_only: true;
    "game_observe", "observe", "Observe the match", observe, read_only: true;
    "game_act", "act", "Send intents", act, read_only: false;
    "game_sequence", "sequence", "Plan intents", sequence, read_only: false, needs: sequence;
    "game_wait", "wait", "Let time pass", wait, read_only: true;
    "game_ready", "ready", "Mark yourself ready", ready, read_only: false;
    "game_skill", "skill", "Read a skill file", skill, read_only: true;
    "policy_deploy", "policyDeploy", "Deploy a policy", deploy, read_only: false, needs: policy;
    "policy_status", "policyStatus", "Check the policy", status, read_only: true, needs: policy;
    "policy_rollback", "policyRollback", "Restore a policy", rollback, read_only: false, needs: policy;
    "practice_run", "practice", "Play a practice match", practice, read_only: false, needs: practice;
    "policy_review", "review", "Review a game", review, read_only: true, needs: policy;
    "pool_publish", "publish", "Publish the policy", publish, read_only: false, needs: pool;
    "ladder_status", "ladder", "Read the ladder", ladder, read_only: true, needs: ladder;
    "ladder_withdraw", "withdraw", "Withdraw an entry", withdraw, read_only: false, needs: ladder;
    "game_say", "say", "Tell your owner", say, read_only: false, needs: chat;
};

impl Definition {
    fn tool(&self, manifest: &Manifest, facts: &Facts) -> Tool {
        let mut input_schema = (self.input)(manifest);
        let arguments = input_schema["properties"].as_object().into_iter().flatten();
        let argument_names = arguments.map(|(name, _)| name.clone()).collect();
        inputs::drop_absent(&mut input_schema);
        let mut paragraphs = vec![facts.render(description_of(self.name))];
        paragraphs.extend(summary::limits(&input_schema));
        paragraphs.extend((self.method == "act").then(|| summary::kinds(manifest)));
        Tool {
            name: self.name,
            method: self.method,
            title: self.title.to_owned(),
            description: paragraphs.join("\n"),
            input_schema,
            output_schema: (self.output)(),
            annotations: json!({
                "readOnlyHint": self.is_read_only,
                "destructiveHint": self.method == "withdraw",
                "openWorldHint": false,
            }),
            argument_names,
        }
    }
}

pub(super) fn offered(manifest: &Manifest, facts: &Facts) -> Vec<Tool> {
    DEFINITIONS
        .iter()
        .filter(|definition| (definition.is_offered)(&manifest.control))
        .map(|definition| definition.tool(manifest, facts))
        .collect()
}

/// The text under the tool's heading.
fn description_of(tool: &str) -> &'static str {
    let mut sections = include_str!("../prose/tools.md").split("# ");
    sections
        .find_map(|section| section.strip_prefix(tool))
        .expect("every tool has a section")
        .trim()
}
