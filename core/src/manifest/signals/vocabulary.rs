//! `manifest.signals`: the kinds of request, and which role answers which.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::{SIGNAL_ENTRY_FIELDS, SIGNAL_TEAM};
use crate::manifest::Sendable;
use crate::manifest::intents::read_sendable;
use crate::manifest::roles::A_ROLE;
use crate::schema::cursor::{Cursor, all};
use crate::schema::echo::Echo;
use crate::schema::grammar::LITERAL;
use crate::schema::names::is_annotation;
use crate::schema::read::NodeReader;
use crate::schema::{Fields, Kind};

/// The most that the number of signal kinds times the number of roles may be.
///
/// The generated schemas list every role under every kind, so they grow with this product.
pub const SIGNAL_ROUTES_MAX: usize = 65_536;

/// A game's signal vocabulary.
#[derive(Clone, Debug, PartialEq)]
pub struct Signals {
    /// What can be asked, by kind.
    pub kinds: IndexMap<String, Sendable>,
    /// The card of each role, by index into the manifest's roles. Empty for a role without one.
    pub cards: Vec<SignalCard>,
}

/// The kinds that a role answers, each with its `where`.
pub type SignalCard = IndexMap<String, SignalFilter>;

/// The values of `enum` parameters that a role answers. A parameter that is not here can have any.
pub type SignalFilter = IndexMap<String, IndexSet<String>>;

/// A kind that is at fault keeps its name, so that the cards that list it are not blamed too.
type Kinds = IndexMap<String, Option<Sendable>>;

/// `roles` are those at `roles_at`, if they are valid.
pub(super) fn read_vocabulary(
    at: &Cursor<'_>,
    roles_at: &Cursor<'_>,
    roles: Option<&IndexSet<String>>,
) -> Option<Signals> {
    let addressable = roles_at.require(
        roles.is_none_or(|roles| !roles.contains(SIGNAL_TEAM)),
        format_args!(
            "must not have a role named \"{SIGNAL_TEAM}\": signals use that to address everyone"
        ),
    );
    let members = at.members(&["kinds", "cards"])?;
    let kinds_at = members.get("kinds");
    let cards_at = members.get("cards");
    let kinds = read_kinds(&kinds_at, roles);
    let cards = cards_at.per_name(roles, A_ROLE, |at| {
        at.optional(|at| read_card(at, kinds.as_ref()))
            .map(Option::unwrap_or_default)
    });
    let (kinds, roles) = kinds.zip(roles)?;
    let answered = check_answered(&kinds_at, &kinds, &cards_at, roles);
    let routes = kinds.len().saturating_mul(roles.len());
    let problem =
        format_args!("kinds times roles must be at most {SIGNAL_ROUTES_MAX}, not {routes}");
    kinds_at
        .require(routes <= SIGNAL_ROUTES_MAX, problem)
        .and(addressable)
        .and(answered)?;
    Some(Signals {
        kinds: all(kinds.into_iter().map(|(name, kind)| Some((name, kind?))))?,
        cards: cards?,
    })
}

fn read_kinds(at: &Cursor<'_>, roles: Option<&IndexSet<String>>) -> Option<Kinds> {
    let kinds = at.non_empty()?.entries()?.map(|(name, at)| {
        let named = at.key(name, &LITERAL);
        let kind = read_sendable(&at, roles, |params| {
            NodeReader::SIGNAL_PARAMS.fields(params, &SIGNAL_ENTRY_FIELDS)
        });
        (name.to_owned(), named.and(kind))
    });
    Some(kinds.collect())
}

fn read_card(at: &Cursor<'_>, kinds: Option<&Kinds>) -> Option<SignalCard> {
    let mut listed = HashSet::new();
    all(at.items()?.map(|at| {
        let members = at.members(&["kind", "where"])?;
        let kind_at = members.get("kind");
        let written = kind_at.string()?;
        let (name, kind) =
            kinds?.get_index(kind_at.look_up(written, kinds?, "a declared kind")?)?;
        let once = kind_at.require(
            listed.insert(name),
            format_args!("\"{}\" is already on this card", Echo(name)),
        );
        let filter = members
            .get("where")
            .optional(|at| read_filter(at.non_empty()?, &kind.as_ref()?.params));
        once.and(Some((name.clone(), filter?.unwrap_or_default())))
    }))
}

fn read_filter(at: &Cursor<'_>, params: &Fields) -> Option<SignalFilter> {
    all(at
        .known_entries(params, "a parameter of this kind")?
        .into_iter()
        .map(|(index, at)| {
            let (name, param) = params.get_index(index)?;
            let Kind::Enum { values } = &param.schema.kind else {
                return at.refuse("must name an enum parameter");
            };
            let chosen = at
                .non_empty()?
                .selection(Some(values), "a value of this parameter")?;
            Some((
                name.clone(),
                chosen
                    .into_iter()
                    .filter_map(|index| values.get_index(index).cloned())
                    .collect(),
            ))
        }))
}

/// Refuses a kind that nobody could ever receive.
///
/// A card with a wrong role or kind has its own fault, and may be the one that is missing, so it ends the check.
fn check_answered(
    kinds_at: &Cursor<'_>,
    kinds: &Kinds,
    cards_at: &Cursor<'_>,
    roles: &IndexSet<String>,
) -> Option<()> {
    let mut answered = HashSet::new();
    for (role, card) in cards_at
        .value?
        .as_object()?
        .iter()
        .filter(|(role, _)| !is_annotation(role))
    {
        roles.get(role)?;
        for entry in card.as_array()? {
            answered.insert(kinds.get_index_of(entry.get("kind")?.as_str()?)?);
        }
    }
    all(kinds.keys().enumerate().map(|(index, name)| {
        kinds_at
            .member(name)
            .require(answered.contains(&index), "must be on some role's card")
    }))
}
