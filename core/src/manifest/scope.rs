//! Which sections of an observation a seat sees in full.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use indexmap::IndexSet;

use super::Manifest;
use super::read::A_ROLE;
use crate::data::Value;
use crate::limits::Detail;
use crate::schema::cursor::Cursor;
use crate::schema::read::NodeReader;

/// The sections of an observation. Those not shown in full are summarised by the game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObservationScope {
    /// Their names, in rendering order.
    pub sections: IndexSet<String>,
    /// For each role, the indices of the sections that it always sees in full.
    pub defaults: Vec<Vec<usize>>,
}

impl Manifest {
    /// Every section, in manifest order. Empty without an `observationScope`.
    pub fn observation_sections(&self) -> &IndexSet<String> {
        static NONE: LazyLock<IndexSet<String>> = LazyLock::new(IndexSet::new);
        self.observation_scope
            .as_ref()
            .map_or(&NONE, |scope| &scope.sections)
    }

    /// The role's default sections together with those of `request`, as ascending indices into
    /// [`Manifest::observation_sections`].
    ///
    /// `None` if the request repeats a section or names an undeclared one, or there is no such role.
    pub fn resolve_detail(&self, role: usize, request: Option<&Detail>) -> Option<Vec<usize>> {
        self.roles.get_index(role)?;
        let sections = self.observation_sections();
        let names = match request {
            Some(Detail::All) => return Some((0..sections.len()).collect()),
            Some(Detail::Sections(names)) => names.as_slice(),
            None => &[],
        };
        let mut chosen = BTreeSet::new();
        for name in names {
            let is_new = chosen.insert(sections.get_index_of(name)?);
            if !is_new {
                return None;
            }
        }
        if let Some(scope) = &self.observation_scope {
            chosen.extend(scope.defaults.get(role)?);
        }
        Some(chosen.into_iter().collect())
    }

    /// As [`Self::resolve_detail`], for a request that has not been read yet.
    pub(crate) fn resolve_detail_value(
        &self,
        role: usize,
        request: Option<Value<'_>>,
    ) -> Option<Vec<usize>> {
        let request = match request {
            Some(request) => Some(Detail::from_value(request)?),
            None => None,
        };
        self.resolve_detail(role, request.as_ref())
    }

    /// As [`Self::resolve_detail`], by name, for a request that may not be a detail at all.
    #[doc(hidden)]
    pub fn detail_names(&self, role: usize, request: Option<Value<'_>>) -> Option<Vec<&str>> {
        let sections = self.observation_sections();
        Some(
            self.resolve_detail_value(role, request)?
                .into_iter()
                .map(|index| sections[index].as_str())
                .collect(),
        )
    }
}

pub(super) fn read_scope(
    at: &Cursor<'_>,
    roles: Option<&IndexSet<String>>,
) -> Option<ObservationScope> {
    let members = at.members(&["sections", "defaults"])?;
    let sections = NodeReader::ROOT.values(&members.get("sections"));
    let defaults = members.get("defaults").per_name(roles, A_ROLE, |at| {
        let chosen = at.selection(sections.as_ref(), "a declared section");
        at.distinct().and(chosen)
    });
    Some(ObservationScope {
        sections: sections?,
        defaults: defaults?,
    })
}
