//! Builds the four manifest members that follow from a signal vocabulary.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::vocabulary::read_vocabulary;
use super::{
    SIGNAL_ID_PREFIX, SIGNAL_INTENT, SIGNAL_STATES, SIGNAL_TEAM, SIGNAL_UPDATE_INTENT,
    SIGNAL_UPDATES, Signals,
};
use crate::manifest::intents::TAG;
use crate::manifest::signal_limits::read_signal_limits;
use crate::manifest::{Sendable, SignalLimits, TICK_MAX};
use crate::schema::cursor::read;
use crate::schema::export::fields_to_json;
use crate::schema::read::NodeReader;
use crate::schema::{Faults, Field, Fields, Kind, Schema};

const SEND_DOC: &str = "Asks a teammate for something. Address one role, or \"team\" for every role that \
    answers this kind. The new signal and its id appear in signals.sent.";
const UPDATE_DOC: &str = "Moves a signal on. A recipient takes it with ack, turns it down with decline, and \
    closes it with done or fail. Its sender withdraws it with cancel.";

/// The members that a game with signals copies into its manifest, as
/// `{intents: {signal, signal_update}, observation, view}`.
///
/// `roles` is the list of role names, `vocabulary` is `manifest.signals` and `limits` is
/// `control.signals`. Faults have the paths that they would have in the manifest.
pub fn signal_schemas(roles: &Value, vocabulary: &Value, limits: &Value) -> Result<Value, Faults> {
    let parts = json!({
        "roles": {"t": "enum", "values": roles},
        "control": {"signals": limits},
        "signals": vocabulary,
    });
    read(&parts, |at| {
        let roles = NodeReader::ROOT.values(&at.member("roles"));
        let limits = read_signal_limits(&at.member("control").member("signals"));
        let signals = read_vocabulary(&at.member("signals"), &at.member("roles"), roles.as_ref());
        let roles = roles?;
        Some(Generated::new(&roles, &signals?, limits?).to_json(&roles))
    })
}

pub(super) struct Generated {
    pub intents: [(&'static str, Sendable); 2],
    pub observation: Schema,
    pub view: Schema,
}

impl Generated {
    pub fn new(roles: &IndexSet<String>, signals: &Signals, limits: SignalLimits) -> Self {
        let senders: BTreeSet<usize> = signals
            .kinds
            .values()
            .flat_map(|kind| &kind.roles)
            .copied()
            .collect();
        let request = per_kind(roles, signals, |to| fields([("to", to)]));
        let send = Sendable {
            roles: senders.into_iter().collect(),
            params: fields([("signal", request)]),
            doc: SEND_DOC.to_owned(),
        };
        let update = Sendable {
            roles: (0..roles.len()).collect(),
            params: fields([("id", signal_id()), ("update", one_of(SIGNAL_UPDATES))]),
            doc: UPDATE_DOC.to_owned(),
        };

        let entry = per_kind(roles, signals, |to| entry_fields(roles, to));
        let entries_from = |senders: usize, doc: &str| Schema {
            kind: Kind::List {
                item: Box::new(entry.clone()),
                max: senders as u64 * u64::from(limits.max_open),
            },
            doc: Some(doc.to_owned()),
        };
        let lists = fields([
            (
                "inbox",
                entries_from(
                    roles.len().saturating_sub(1),
                    "Signals from teammates, oldest first.",
                ),
            ),
            (
                "sent",
                entries_from(1, "Signals from this seat, oldest first."),
            ),
        ]);
        Self {
            intents: [(SIGNAL_INTENT, send), (SIGNAL_UPDATE_INTENT, update)],
            observation: node(Kind::Obj {
                fields: lists,
                replace: false,
            }),
            view: entries_from(
                roles.len(),
                "Every signal on the team's board, oldest first.",
            ),
        }
    }

    fn to_json(&self, roles: &IndexSet<String>) -> Value {
        let intents = self.intents.iter().map(|(kind, intent)| {
            let senders: Vec<_> = intent.roles.iter().filter_map(|role| roles.get_index(*role)).collect();
            (*kind, json!({"roles": senders, "params": fields_to_json(&intent.params), "doc": intent.doc}))
        });
        json!({
            "intents": intents.collect::<Value>(),
            "observation": self.observation.to_json(),
            "view": self.view.to_json(),
        })
    }
}

/// A union of the kinds. Each has its parameters, then what `extra` makes of its possible addresses.
fn per_kind(
    roles: &IndexSet<String>,
    signals: &Signals,
    extra: impl Fn(Schema) -> Fields,
) -> Schema {
    let variants = signals.kinds.iter().map(|(name, kind)| {
        let answering = roles
            .iter()
            .zip(&signals.cards)
            .filter(|(_, card)| card.contains_key(name));
        let to = one_of(
            answering
                .map(|(role, _)| role.as_str())
                .chain([SIGNAL_TEAM]),
        );
        (
            name.clone(),
            kind.params.clone().into_iter().chain(extra(to)).collect(),
        )
    });
    node(Kind::Union {
        tag: TAG.to_owned(),
        variants: variants.collect(),
    })
}

fn entry_fields(roles: &IndexSet<String>, to: Schema) -> Fields {
    let role = || {
        node(Kind::Enum {
            values: roles.clone(),
        })
    };
    let tick = || {
        node(Kind::Int {
            min: 0,
            max: TICK_MAX.into(),
        })
    };
    let mut fields = fields([
        ("id", signal_id()),
        ("from", role()),
        ("to", to),
        ("tick", tick()),
        ("expires", tick()),
        ("state", one_of(SIGNAL_STATES)),
    ]);
    fields.insert(
        "by".to_owned(),
        Field {
            schema: role(),
            optional: true,
        },
    );
    fields
}

fn signal_id() -> Schema {
    node(Kind::Id {
        prefix: SIGNAL_ID_PREFIX.to_owned(),
    })
}

fn one_of<'a>(values: impl IntoIterator<Item = &'a str>) -> Schema {
    node(Kind::Enum {
        values: values.into_iter().map(str::to_owned).collect(),
    })
}

fn fields<const N: usize>(required: [(&str, Schema); N]) -> Fields {
    required
        .into_iter()
        .map(|(name, schema)| {
            (
                name.to_owned(),
                Field {
                    schema,
                    optional: false,
                },
            )
        })
        .collect()
}

fn node(kind: Kind) -> Schema {
    Schema { kind, doc: None }
}
