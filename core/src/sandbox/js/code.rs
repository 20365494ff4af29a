//! The code of a JS engine: this library's own, an earlier release's, or one that a save has carried.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use sha2::{Digest, Sha256};

use super::interface::Interface;
use crate::sandbox::engine::JS_ENGINE;

/// The SHA-256 of an engine's interface and module.
pub(in crate::sandbox) type EngineId = [u8; 32];

/// The engine of release 0.1.0, whose snapshots neither name nor carry one.
pub(in crate::sandbox) const FIRST_ENGINE: EngineId = [
    0xdc, 0x3b, 0xc2, 0x36, 0xf9, 0x10, 0x83, 0x56, 0xb0, 0xb7, 0x28, 0x8a, 0xaa, 0xbc, 0x19, 0x3f,
    0x08, 0x89, 0x07, 0x4b, 0xb0, 0xae, 0x03, 0xc8, 0x4c, 0xe9, 0xc4, 0x35, 0x45, 0xab, 0x3f, 0xa7,
];

/// The engines that this library holds, its own first. Later releases' need no row, because saves carry them.
static BUILT_IN: &[(Interface, &[u8])] = &[
    (Interface::OWN, JS_ENGINE),
    (Interface::FIRST, include_bytes!("engine-0.1.0.wasm")),
];

static BUILT_IN_CODE: LazyLock<Vec<Arc<EngineCode>>> = LazyLock::new(|| {
    let code = |&(interface, module)| EngineCode::unshared(interface, Cow::Borrowed(module));
    BUILT_IN.iter().map(code).collect()
});

/// A wasm module that is said to be a JS engine. Nothing about it has been checked.
pub(in crate::sandbox) struct EngineCode {
    interface: Interface,
    module: Cow<'static, [u8]>,
    /// It is computed when first needed, so that a game without snapshots never pays for it.
    id: OnceLock<EngineId>,
}

impl EngineCode {
    /// An engine that this library holds is neither copied nor hashed again.
    pub fn new(interface: Interface, module: &[u8]) -> Arc<Self> {
        BUILT_IN_CODE
            .iter()
            .find(|known| known.interface == interface && known.module == module)
            .cloned()
            .unwrap_or_else(|| Self::unshared(interface, Cow::Owned(module.into())))
    }

    fn unshared(interface: Interface, module: Cow<'static, [u8]>) -> Arc<Self> {
        Arc::new(Self {
            interface,
            module,
            id: OnceLock::new(),
        })
    }

    /// The engine on which every fresh JS policy runs.
    pub fn own() -> &'static Arc<Self> {
        &BUILT_IN_CODE[0]
    }

    pub fn built_in(id: EngineId) -> Option<&'static Arc<Self>> {
        BUILT_IN_CODE.iter().find(|known| known.id() == id)
    }

    pub fn id(&self) -> EngineId {
        *self.id.get_or_init(|| {
            Sha256::new_with_prefix(self.interface.to_bytes())
                .chain_update(&self.module)
                .finalize()
                .into()
        })
    }

    pub fn interface(&self) -> Interface {
        self.interface
    }

    pub fn module(&self) -> &[u8] {
        &self.module
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engine_of_the_first_release_is_built_in() {
        assert_eq!(
            EngineCode::built_in(FIRST_ENGINE).map(|first| first.interface()),
            Some(Interface::FIRST),
            "snapshots of 0.1.0 carry no engine: keep its module in BUILT_IN"
        );
    }
}
