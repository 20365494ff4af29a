//! The JS engines that a save carries, so that a release with another engine can resume it.
//!
//! They need no checksum. A snapshot names its engine by a hash, and so never finds a damaged one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SnapshotError;
use crate::sandbox::Instance;
use crate::sandbox::js::{EngineCode, EngineId, Interface};

const MARK: &[u8] = b"P3ENGINE";
/// Each may have to be compiled. A real save gains at most one with each upgrade that it lives through.
const MAX_ENGINES: usize = 16;

/// The engines of the instances in one save, each of them once.
#[derive(Default)]
pub(crate) struct CarriedEngines(Vec<Arc<EngineCode>>);

/// Describes one engine. The modules follow the list of these, in the same order.
#[derive(Serialize, Deserialize)]
pub(super) struct EngineHead {
    interface: Interface,
    module_bytes: usize,
}

impl CarriedEngines {
    /// Adds the engine on which `instance` runs. A wasm policy has none.
    pub fn add(&mut self, instance: &Instance) {
        if let Some(code) = instance.runs_as.engine_code()
            && self.find(code.id()).is_none()
        {
            self.0.push(Arc::clone(code));
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let head = postcard::to_extend(&self.heads(), MARK.to_vec())
            .expect("a list of numbers can always be written to a vector");
        let parts: Vec<&[u8]> = std::iter::once(&head[..]).chain(self.modules()).collect();
        parts.concat()
    }

    /// An engine is checked and compiled only when a snapshot needs it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SnapshotError> {
        let (heads, modules): (Vec<EngineHead>, _) = bytes
            .strip_prefix(MARK)
            .and_then(|body| postcard::take_from_bytes(body).ok())
            .ok_or_else(SnapshotError::damaged)?;
        Self::from_parts(&heads, modules)
    }

    pub(super) fn heads(&self) -> Vec<EngineHead> {
        let head = |code: &Arc<EngineCode>| EngineHead {
            interface: code.interface(),
            module_bytes: code.module().len(),
        };
        self.0.iter().map(head).collect()
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|code| code.module())
    }

    pub(super) fn from_parts(
        heads: &[EngineHead],
        mut modules: &[u8],
    ) -> Result<Self, SnapshotError> {
        if heads.len() > MAX_ENGINES {
            return Err(SnapshotError::Refused(format!(
                "the save carries more than {MAX_ENGINES} JS engines"
            )));
        }
        let mut engines = Vec::new();
        for head in heads {
            let Interface {
                rewriter,
                protocol,
                tape,
                ..
            } = head.interface;
            if !head.interface.is_supported() {
                return Err(SnapshotError::Refused(format!(
                    "the save needs a later release: its JS engine has rewriter {rewriter}, protocol {protocol} and tape layout {tape}"
                )));
            }
            let module = modules
                .split_off(..head.module_bytes)
                .ok_or_else(SnapshotError::damaged)?;
            engines.push(EngineCode::new(head.interface, module));
        }
        if !modules.is_empty() {
            return Err(SnapshotError::damaged());
        }
        Ok(Self(engines))
    }

    pub(super) fn find(&self, id: EngineId) -> Option<&Arc<EngineCode>> {
        self.0.iter().find(|code| code.id() == id)
    }
}
