//! What a seat can ask the game to do.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::INTENT_DOC_MAX;
use super::roles::A_ROLE;
use crate::schema::cursor::{Cursor, all};
use crate::schema::grammar::LITERAL;
use crate::schema::read::NodeReader;
use crate::schema::{Fields, Kind, Schema};

/// The member that names the kind of an intent or a signal.
pub(super) const TAG: &str = "kind";

/// Without a bound, a manifest would take memory in proportion to its kinds times its roles.
const IMPLIED_ROLES_MAX: usize = 64;

/// One kind of intent. Its parameters are [`Manifest::intent_params`](super::Manifest::intent_params).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntentDef {
    /// The roles that may send it, as indices into [`Manifest::roles`](super::Manifest::roles).
    pub roles: Vec<usize>,
    /// Developer text for agents. Empty if the game gives none.
    pub doc: String,
    /// Its name in `expected` text, such as `MoveIntent`.
    pub type_name: String,
}

/// Something that a seat can send, as a manifest declares it: an intent, or a kind of signal.
#[derive(Clone, Debug, PartialEq)]
pub struct Sendable {
    /// The roles that may send it, as indices into [`Manifest::roles`](super::Manifest::roles).
    pub roles: Vec<usize>,
    /// What it carries.
    pub params: Fields,
    /// Developer text for agents. Empty if the game gives none.
    pub doc: String,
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
    let senders = read_senders(&members.get("roles"), roles);
    let doc = members
        .get("doc")
        .or(String::new(), |at| at.text(1..=INTENT_DOC_MAX));
    let params = members.get("params").or(Fields::new(), read_params);
    Some(Sendable {
        roles: senders?,
        params: params?,
        doc: doc?,
    })
}

/// Every role may send a kind that names none.
fn read_senders(at: &Cursor<'_>, roles: Option<&IndexSet<String>>) -> Option<Vec<usize>> {
    if at.is_written() {
        return at.non_empty()?.selection(roles, A_ROLE);
    }
    let count = roles?.len();
    at.require(
        count <= IMPLIED_ROLES_MAX,
        format_args!("is required, since the manifest has more than {IMPLIED_ROLES_MAX} roles"),
    )?;
    Some((0..count).collect())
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
