//! Observations that are too large for one result, kept so that an agent can read them page by page.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::arguments::ToolRequest;
use super::tool_result::ToolResult;
use crate::data::Tape;
use crate::guide::ObservationPage;
use crate::manifest::Manifest;
use crate::model::{ArgPath, Error, Millis};
use crate::object;
use crate::schema::SchemaCode;

/// How long the pages of an observation are kept.
const KEPT_MS: Millis = 300_000.0;

pub(super) struct PagedObservation {
    pages: Vec<ObservationPage>,
    tick: u64,
    taken_at: Millis,
}

impl PagedObservation {
    pub fn new(pages: Vec<ObservationPage>, tick: u64, taken_at: Millis) -> Self {
        Self {
            pages,
            tick,
            taken_at,
        }
    }

    /// The page that `request` asks for, if there is one. `beside` is what else the result holds.
    pub fn page(
        &self,
        request: &ToolRequest,
        manifest: &Manifest,
        beside: &Tape,
    ) -> Option<ToolResult> {
        let (page, pages) = (request.page(), self.pages.len());
        let ObservationPage { observation, items } = self.pages.get(page - 1)?;
        let own = object! {
            "observation" => observation,
            "page" => page,
            "pages" => pages,
            "tick" => self.tick,
            "next" => (page < pages).then(|| object! { "page" => page + 1 }),
            "items" => items,
        };
        let ending = if page < pages {
            let next = object! { "role" => request.role_to_name(manifest), "page" => page + 1 };
            format!("next: game_observe {}", next.root().to_json())
        } else {
            "end of observation".into()
        };
        let structured = Tape::overlay(beside.root(), own.root());
        let text = format!(
            "{}\n[page {page}/{pages} — {ending}]",
            structured.root().to_json()
        );
        Some(ToolResult::with_text(text, structured))
    }
}

/// The last observation of each of an agent's roles, if that had pages.
#[derive(Default)]
pub(super) struct KeptObservations(Mutex<HashMap<usize, Arc<PagedObservation>>>);

impl KeptObservations {
    pub fn keep(&self, role: usize, observation: Arc<PagedObservation>) {
        self.0.lock().insert(role, observation);
    }

    pub fn forget(&self, role: usize) {
        self.0.lock().remove(&role);
    }

    pub fn drop_old(&self, now: Millis) {
        self.0
            .lock()
            .retain(|_, kept| now - kept.taken_at < KEPT_MS);
    }

    /// A page after the first, which needs nothing of the game.
    pub fn later_page(
        &self,
        request: &ToolRequest,
        manifest: &Manifest,
    ) -> Result<ToolResult, Error> {
        let kept = self.0.lock().get(&request.role()).cloned();
        kept.and_then(|kept| kept.page(request, manifest, &object! {}))
            .ok_or_else(|| {
                ArgPath::argument("page")
                    .fault(SchemaCode::Range, "a page of your last paged observation")
            })
    }
}
