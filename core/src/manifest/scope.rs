//! Which sections of an observation a seat sees in full.

use indexmap::IndexSet;

use super::roles::A_ROLE;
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
