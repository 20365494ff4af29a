//! Reads past matches from the store, one by one or in pages.

use super::index::{Index, Position, Scope};
use crate::data::{Emit, Tape};
use crate::host::Error;
use crate::host::args::Arg;
use crate::library::Kind;
use crate::library::cache::is_plain;
use crate::library::ledger::Ledger;
use crate::library::records::PastMatch;
use crate::object;
use crate::schema::SchemaCode;

const DEFAULT_LIMIT: u64 = 50;
const MAX_LIMIT: u64 = 1000;

pub(in crate::library) struct PageRequest {
    owner: Option<String>,
    commander: Option<String>,
    before: Option<Position>,
    limit: usize,
}

impl PageRequest {
    /// From `{owner?, commander?, before?, limit?}`.
    pub fn read(args: &Arg<'_>) -> Result<Self, Error> {
        let text = |key| {
            args.get(key)
                .optional(|given| given.exact_str().map(String::from))
        };
        let read_cursor = |given: &Arg<'_>| {
            Position::from_cursor(given.str()?)
                .ok_or_else(|| given.fault(SchemaCode::Pattern, "the `next` of an earlier page"))
        };
        Ok(Self {
            owner: text("owner")?,
            commander: text("commander")?,
            before: args.get("before").optional(read_cursor)?,
            limit: args
                .get("limit")
                .optional(|limit| limit.int(1..=MAX_LIMIT))?
                .unwrap_or(DEFAULT_LIMIT) as usize,
        })
    }

    fn scope(&self) -> Scope {
        match (&self.commander, &self.owner) {
            (Some(id), _) => Scope::Commander(id.clone()),
            (None, Some(owner)) => Scope::Owner(owner.clone()),
            (None, None) => Scope::All,
        }
    }
}

/// Matches with their positions, newest first, and where the next page starts if there is one.
type Found = (Vec<(Position, PastMatch)>, Option<Position>);

impl Ledger {
    /// `{matches, next?}`, newest first.
    pub fn history_page(&mut self, request: &PageRequest) -> Result<Tape, Error> {
        let (mut found, mut next) = match self.core.history_limits {
            Some(_) => self.with_indexes(|ledger| {
                ledger.read_page(&request.scope(), request.before.as_ref(), request.limit)
            })?,
            None => Found::default(),
        };
        // A commander has one owner, and older matches have expired too, so the list ends at the first miss.
        let is_wanted = |past: &PastMatch| {
            let is_owners =
                |owner: &String| Scope::all_of(past).contains(&Scope::Owner(owner.clone()));
            !self.core.has_expired(past.disposed_at) && request.owner.as_ref().is_none_or(is_owners)
        };
        if let Some(miss) = found.iter().position(|(_, past)| !is_wanted(past)) {
            found.truncate(miss);
            next = None;
        }
        let matches: Vec<_> = found
            .iter()
            .map(|(position, past)| self.core.describe_match(position.id(), past))
            .collect();
        Ok(object! { "matches" => matches, "next" => next.as_ref().map(Position::to_cursor) })
    }

    /// A page is short by the summaries that are missing or damaged.
    pub(super) fn read_page(
        &mut self,
        scope: &Scope,
        before: Option<&Position>,
        limit: usize,
    ) -> Result<Found, Error> {
        let mut positions = Index::read(self, scope)?.newest(self, before, limit + 1)?;
        let has_more = positions.len() > limit;
        positions.truncate(limit);
        let next = positions.last().filter(|_| has_more).cloned();
        // Only a plain id may become a path.
        positions.retain(|position| is_plain(position.id()));

        let texts = self.texts(
            Kind::Match,
            &positions.iter().map(Position::id).collect::<Vec<_>>(),
        )?;
        let (mut found, mut gone) = (Vec::new(), Vec::new());
        for (position, text) in positions.into_iter().zip(texts) {
            match text {
                Some(text) => found.extend(
                    self.parse_summary(position.id(), &text)
                        .map(|past| (position, past)),
                ),
                None => gone.push(position),
            }
        }
        // The page is right whether or not this works.
        if !gone.is_empty()
            && let Err(error) = self.unlist(scope, &gone)
        {
            self.report(&error);
        }
        Ok((found, next))
    }

    /// `None` unless the history has it.
    pub(super) fn read_summary(&mut self, id: &str) -> Result<Option<PastMatch>, Error> {
        if self.core.history_limits.is_none() || !is_match_id(id) {
            return Ok(None);
        }
        let text = self.text(Kind::Match, id)?;
        let past: Option<PastMatch> = self.parse_cached(id, text.as_deref())?;
        Ok(past.filter(|past| !self.core.has_expired(past.disposed_at)))
    }

    /// The summary of any match, or `null`.
    pub fn find_match(&mut self, id: &str) -> Result<Tape, Error> {
        Ok(self
            .read_summary(id)?
            .map(|past| self.core.describe_match(id, &past))
            .to_tape())
    }
}

/// Whether `id` is safe to look up, which for JSON files means to use as a file's name.
pub(super) fn is_match_id(id: &str) -> bool {
    is_plain(id) && id.len() <= 64
}
