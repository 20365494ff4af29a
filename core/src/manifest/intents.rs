//! What a seat can ask the game to do, and how a malformed request is explained.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::read::A_ROLE;
use super::{INTENT_DOC_MAX, Manifest};
use crate::schema::cursor::{Cursor, all};
use crate::schema::expected::{expected_in_variant, expected_one_of, quoted};
use crate::schema::grammar::LITERAL;
use crate::schema::read::NodeReader;
use crate::schema::{Fields, Kind, Schema, Segment};

/// The member that names the kind of an intent or a signal.
pub(super) const TAG: &str = "kind";

/// One kind of intent. Its parameters are [`Manifest::intent_params`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntentDef {
    /// The roles that may send it, as indices into [`Manifest::roles`].
    pub roles: Vec<usize>,
    /// Developer text for agents.
    pub doc: String,
    /// Its name in `expected` text, such as `MoveIntent`.
    pub type_name: String,
}

/// Something that a seat can send, as a manifest declares it: an intent, or a kind of signal.
#[derive(Clone, Debug, PartialEq)]
pub struct Sendable {
    /// The roles that may send it, as indices into [`Manifest::roles`].
    pub roles: Vec<usize>,
    /// What it carries.
    pub params: Fields,
    /// Developer text for agents.
    pub doc: String,
}

impl Manifest {
    /// The parameters of the intent `kind`.
    pub fn intent_params(&self, kind: &str) -> Option<&Fields> {
        match &self.intent_schema.kind {
            Kind::Union { variants, .. } => variants.get(kind),
            _ => None,
        }
    }

    /// Describes what `path` should hold in an intent, as in `MoveIntent["x"]: number (integer 0..63)`.
    ///
    /// `kind` is the intent's kind, if it has a declared one.
    pub fn expected_intent(&self, kind: Option<&str>, path: &[Segment]) -> String {
        let declared = kind.and_then(|kind| self.intents.get(kind).zip(self.intent_params(kind)));
        match (path, declared) {
            ([Segment::Field(name)], _) if name == TAG => {
                expected_one_of("IntentKind", self.intents.keys().map(quoted))
            }
            ([_, ..], Some((intent, params))) => {
                expected_in_variant(TAG, params, &intent.type_name, path)
            }
            _ => expected_one_of(
                "Intent",
                self.intents.values().map(|intent| intent.type_name.clone()),
            ),
        }
    }
}

pub(super) fn read_intents(
    at: &Cursor<'_>,
    roles: Option<&IndexSet<String>>,
) -> Option<(IndexMap<String, IntentDef>, Schema)> {
    let entries = at.non_empty()?.entries()?;
    let declared: Vec<_> =
        all(entries.map(|(kind, at)| at.key(kind, &LITERAL).zip(read_intent(&at, roles))))?;
    let mut uses = HashMap::new();
    let mut intents = IndexMap::new();
    let mut variants = IndexMap::new();
    for (kind, Sendable { roles, params, doc }) in declared {
        let type_name = type_name(&kind, &mut uses);
        intents.insert(
            kind.clone(),
            IntentDef {
                roles,
                doc,
                type_name,
            },
        );
        variants.insert(kind, params);
    }
    let tag = TAG.to_owned();
    let kind = Kind::Union { tag, variants };
    Some((intents, Schema { kind, doc: None }))
}

pub(super) fn read_intent(at: &Cursor<'_>, roles: Option<&IndexSet<String>>) -> Option<Sendable> {
    read_sendable(at, roles, |params| {
        NodeReader::PARAMS.fields(params, &[TAG])
    })
}

pub(super) fn read_sendable(
    at: &Cursor<'_>,
    roles: Option<&IndexSet<String>>,
    read_params: impl FnOnce(&Cursor<'_>) -> Option<Fields>,
) -> Option<Sendable> {
    let members = at.members(&["roles", "doc", "params"])?;
    let senders = members
        .get("roles")
        .non_empty()
        .and_then(|at| at.selection(roles, A_ROLE));
    let doc = members.get("doc").text(1..=INTENT_DOC_MAX);
    let params = read_params(&members.get("params"));
    Some(Sendable {
        roles: senders?,
        params: params?,
        doc: doc?,
    })
}

/// `hold_fire` gives `HoldFireIntent`; a later `hold.fire` gives `HoldFireIntent_2`.
fn type_name(kind: &str, uses: &mut HashMap<String, usize>) -> String {
    let capitalised = kind
        .split(|c: char| !c.is_ascii_alphanumeric())
        .flat_map(|word| {
            word.char_indices().map(|(offset, c)| {
                if offset == 0 {
                    c.to_ascii_uppercase()
                } else {
                    c
                }
            })
        });
    let name: String = capitalised.chain("Intent".chars()).collect();
    let count = uses.entry(name.clone()).or_default();
    *count += 1;
    if *count == 1 {
        name
    } else {
        format!("{name}_{count}")
    }
}
