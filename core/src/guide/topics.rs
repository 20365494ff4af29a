//! The briefing's topics: the game's own, and those generated from its manifest.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::facts::{Facts, has_limits_schema, joined};
use super::intents::{TAG, declared, example_of, role_names};
use super::pages::paginate;
use super::size::prefix;
use super::typescript::{declaration, fields_of, member, member_outline, variant_declaration};
use super::{match_data, policy_types};
use crate::manifest::{Manifest, SignalFilter, Signals, TOPIC_SUMMARY_MAX, TOPIC_TEXT_MAX};
use crate::schema::Schema;
use crate::schema::export::{Reader, closed_object};

/// Leaves room for the line that names the next page.
const GENERATED_PAGE_MAX: usize = TOPIC_TEXT_MAX - 100;

pub(super) struct Topics {
    /// `name — summary`, for each of the game's topics and each generated family.
    pub index: Vec<String>,
    pub pages: IndexMap<String, Vec<String>>,
}

impl Topics {
    pub fn new(manifest: &Manifest, facts: &Facts) -> Self {
        let own = manifest.topics.iter();
        let families = facts.render(include_str!("prose/topic-index.md"));
        let index = own
            .clone()
            .map(|(name, topic)| format!("{name} — {}", topic.summary));
        let mut topics = Self {
            index: index.chain(families.lines().map(str::to_owned)).collect(),
            pages: own
                .map(|(name, topic)| (name.clone(), vec![topic.text.clone()]))
                .collect(),
        };
        for (role, doc) in manifest.roles.iter().zip(&manifest.role_docs) {
            if !doc.is_empty() {
                topics.add(&format!("role/{role}"), doc);
            }
        }
        topics.add_intents(manifest, facts);
        topics.add_observation(manifest, facts);
        topics.add_shapes(manifest, facts);
        let modes = facts.render(include_str!("prose/topic-modes.md"));
        topics.add(
            "modes",
            &format!("{modes}\n\nSurface JSON: {}", surface(manifest)),
        );
        if let Some(signals) = &manifest.signals {
            topics.add_signals(manifest, facts, signals);
        }
        if manifest.control.policy.is_some() {
            topics.add("types", &policy_types(manifest));
        }
        topics.add_schemas(manifest);
        topics
    }

    fn add(&mut self, name: &str, text: &str) {
        self.pages
            .insert(name.to_owned(), paginate(text, GENERATED_PAGE_MAX));
    }

    fn add_blocks(&mut self, name: &str, blocks: impl IntoIterator<Item = String>) {
        let blocks = blocks.into_iter().filter(|block| !block.is_empty());
        self.add(name, &Vec::from_iter(blocks).join("\n\n"));
    }

    fn add_intents(&mut self, manifest: &Manifest, facts: &Facts) {
        let senders = |roles| joined(role_names(manifest, roles));
        let kinds = declared(manifest).map(|(kind, intent, params)| {
            let params = joined(params.keys());
            let senders = senders(&intent.roles);
            let line = format!("- {kind}({params}), for {senders}");
            if intent.doc.is_empty() {
                line
            } else {
                format!("{line}: {}", summary(&intent.doc))
            }
        });
        let intro = "An intent is one order: {\"kind\": …} with that kind's parameters beside it. \
            Topic intent/<kind> has the full doc and the types.";
        let kinds = Vec::from_iter(kinds).join("\n");
        self.add_blocks(
            "intents",
            [intro.to_owned(), kinds, facts.render("{{ack_codes}}")],
        );
        for (kind, intent, params) in declared(manifest) {
            let blocks = [
                intent.doc.clone(),
                format!("Roles that may send it: {}", senders(&intent.roles)),
                variant_declaration(&intent.type_name, TAG, kind, params),
            ];
            let example = example_of(kind, params)
                .map(|json| format!("Example, with placeholder values: {json}"));
            self.add_blocks(&format!("intent/{kind}"), blocks.into_iter().chain(example));
        }
    }

    fn add_observation(&mut self, manifest: &Manifest, facts: &Facts) {
        let schema = &manifest.observation;
        let intro = facts.render(include_str!("prose/topic-observation.md"));
        let sections = manifest.observation_scope.as_ref().map(|scope| {
            let defaults = manifest
                .roles
                .iter()
                .zip(&scope.defaults)
                .filter(|(_, full)| !full.is_empty());
            let line = |(role, full): (_, &Vec<usize>)| {
                format!(
                    "\n- {role} always gets in full: {}",
                    joined(full.iter().map(|index| &scope.sections[*index]))
                )
            };
            format!(
                "Sections: {}{}",
                joined(&scope.sections),
                defaults.map(line).collect::<String>()
            )
        });
        let shape = match fields_of(schema) {
            Some(fields) => {
                let outline = fields
                    .iter()
                    .map(|(name, field)| member_outline(name, field));
                schema
                    .doc
                    .clone()
                    .into_iter()
                    .chain(outline)
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            None => declaration("Observation", schema),
        };
        self.add_blocks(
            "observation",
            [Some(intro), sections, Some(shape)].into_iter().flatten(),
        );
        for (name, field) in fields_of(schema).into_iter().flatten() {
            self.add(&format!("observation/{name}"), &member(name, field, ""));
        }
    }

    fn add_shapes(&mut self, manifest: &Manifest, facts: &Facts) {
        let ping = manifest
            .control
            .chat
            .as_ref()
            .and_then(|chat| chat.ping.as_ref());
        let match_data = include_str!("prose/topic-match-data.md");
        let topics: [(&str, &str, &[_]); 5] = [
            (
                match_data::TOPIC,
                match_data,
                &[("MatchData", manifest.match_data.as_ref())],
            ),
            (
                "match-data/fields",
                match_data,
                &[("MatchData", manifest.match_data.as_ref())],
            ),
            (
                "events",
                include_str!("prose/topic-events.md"),
                &[("GameEvent", event_of(manifest))],
            ),
            (
                "report",
                include_str!("prose/topic-report.md"),
                &[("Report", if_declared(manifest, "report"))],
            ),
            (
                "mandate",
                include_str!("prose/topic-mandate.md"),
                &[
                    ("Directive", if_declared(manifest, "directive")),
                    ("Limits", manifest.limits.as_ref()),
                    ("Ping", ping),
                ],
            ),
        ];
        for (name, intro, shapes) in topics {
            // The prose of a topic is empty in a game that lacks its subject.
            let intro = facts.render(intro);
            if intro.is_empty() {
                continue;
            }
            let shapes = shapes
                .iter()
                .filter_map(|(name, schema)| Some(declaration(name, (*schema)?)));
            self.add_blocks(name, [intro].into_iter().chain(shapes));
        }
    }

    fn add_signals(&mut self, manifest: &Manifest, facts: &Facts, signals: &Signals) {
        let kinds = signals.kinds.iter().map(|(name, kind)| {
            let cards = manifest.roles.iter().zip(&signals.cards);
            let answering = cards
                .filter_map(|(role, card)| Some(format!("{role}{}", condition(card.get(name)?))));
            let senders = joined(role_names(manifest, &kind.roles));
            let answering = joined(answering);
            let params = kind
                .params
                .iter()
                .map(|(name, field)| format!("\n{}", member(name, field, "")));
            let params: String = params.collect();
            let line_break = if kind.doc.is_empty() { "" } else { "\n" };
            format!(
                "## {name}\n{}{line_break}Sent by: {senders}\nAnswered by: {answering}{params}",
                kind.doc
            )
        });
        self.add_blocks(
            "signals",
            [facts.render(include_str!("prose/topic-signals.md"))]
                .into_iter()
                .chain(kinds),
        );
    }

    fn add_schemas(&mut self, manifest: &Manifest) {
        let members = [
            ("observation", Some(&manifest.observation)),
            ("event", event_of(manifest)),
            ("report", if_declared(manifest, "report")),
            ("directive", if_declared(manifest, "directive")),
            ("match-data", manifest.match_data.as_ref()),
            ("match-options", manifest.match_options.as_ref()),
            ("lobby", manifest.lobby.as_ref()),
        ];
        for (name, schema) in members
            .into_iter()
            .filter_map(|(name, schema)| Some((name, schema?)))
        {
            self.add_schema(name, schema.to_json_schema());
        }
        let limits = manifest
            .limits
            .as_ref()
            .map(|schema| schema.to_json_schema());
        if has_limits_schema(manifest) {
            self.add_schema(
                "limits",
                limits.unwrap_or_else(|| closed_object(Reader::Validator, None, &IndexMap::new())),
            );
        }
        for (kind, _, params) in declared(manifest) {
            self.add_schema(
                &format!("intent/{kind}"),
                closed_object(Reader::Validator, Some((TAG, kind)), params),
            );
        }
    }

    fn add_schema(&mut self, name: &str, mut schema: Value) {
        schema.sort_all_objects();
        let mut text = format!("JSON Schema (draft 2020-12) of {name}:\n").into_bytes();
        let mut printer = Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b" "));
        schema
            .serialize(&mut printer)
            .expect("JSON can be written to memory");
        self.add(&format!("schema/{name}"), &String::from_utf8_lossy(&text));
    }
}

fn if_declared<'a>(manifest: &'a Manifest, member: &str) -> Option<&'a Schema> {
    manifest
        .schema_of(member)
        .filter(|_| manifest.declares(member))
}

fn event_of(manifest: &Manifest) -> Option<&Schema> {
    (!manifest.event_kinds().is_empty()).then_some(&manifest.event)
}

/// The start of a doc's first line.
fn summary(doc: &str) -> String {
    let doc = doc.trim();
    let start = prefix(doc.lines().next().unwrap_or_default(), TOPIC_SUMMARY_MAX);
    format!("{start}{}", if start.len() < doc.len() { "…" } else { "" })
}

/// ` (if layer is absent or in [land, sea])`, or nothing for a card that answers all.
fn condition(filter: &SignalFilter) -> String {
    let clause = |(param, values)| format!("{param} is absent or in [{}]", joined(values));
    let clauses: Vec<_> = filter.iter().map(clause).collect();
    if clauses.is_empty() {
        String::new()
    } else {
        format!(" (if {})", clauses.join(" and "))
    }
}

/// `control` with its defaults, and without the rates that have no effect in a turn-based game.
fn limits_in_force(manifest: &Manifest) -> Value {
    let mut control = manifest.complete_control();
    if manifest.control.turns.is_some() {
        for (mode, rate) in [("policy", "hz"), ("stream", "maxHz")] {
            if let Some(Value::Object(limits)) = control.get_mut(mode) {
                limits.shift_remove(rate);
            }
        }
    }
    control
}

/// The game's limits and closed sets, for a program to read.
fn surface(manifest: &Manifest) -> Value {
    let mut errors = manifest.errors.clone();
    errors.insert("internal".to_owned());
    let intent_roles = manifest
        .intents
        .iter()
        .map(|(kind, intent)| (kind, json!(role_names(manifest, &intent.roles))));
    json!({
        "control": limits_in_force(manifest),
        "opponents": Vec::from_iter(&manifest.opponents),
        "errors": Vec::from_iter(errors),
        "eventKinds": Vec::from_iter(manifest.event_kinds()),
        "intentRoles": intent_roles.collect::<Value>(),
    })
}
