//! What a JS engine's saved state depends on, besides the engine's own bytes.

use serde::{Deserialize, Serialize};

use crate::sandbox::rewrite;

/// Raise it with any change to `protocol.rs`, or to the meaning of the engine's imports and exports.
const PROTOCOL_REVISION: u8 = 1;
/// Raise it with any change to `data/layout.rs`.
const TAPE_REVISION: u8 = 1;
/// The stack is linked first in memory; see `core/guest/build.sh`.
const STACK_BYTES: u32 = 2 << 20;

/// How the host must treat an engine. Saves hold it, so its fields cannot change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::sandbox) struct Interface {
    /// The rewriter decides which globals and tables a snapshot lists, and in which order.
    pub rewriter: u8,
    pub protocol: u8,
    pub tape: u8,
    /// A snapshot leaves out this much at the start of memory.
    pub stack_bytes: u32,
}

impl Interface {
    /// That of this library's own engine.
    pub const OWN: Self = Self {
        rewriter: rewrite::REVISION,
        protocol: PROTOCOL_REVISION,
        tape: TAPE_REVISION,
        stack_bytes: STACK_BYTES,
    };

    /// That of the engine of release 0.1.0.
    pub const FIRST: Self = Self {
        rewriter: 1,
        protocol: 1,
        tape: 1,
        stack_bytes: 1 << 20,
    };

    /// Whether this release can run such an engine. Each engine runs with the stack size that it states.
    pub fn is_supported(self) -> bool {
        let revisions = |of: Self| (of.rewriter, of.protocol, of.tape);
        revisions(self) == revisions(Self::OWN)
    }

    /// The part of an engine's id that comes before its code.
    pub fn to_bytes(self) -> [u8; 7] {
        let [a, b, c, d] = self.stack_bytes.to_le_bytes();
        [self.rewriter, self.protocol, self.tape, a, b, c, d]
    }
}

#[cfg(test)]
mod tests {
    use twox_hash::XxHash3_64;

    use super::*;
    use crate::sandbox::engine::JS_ENGINE_BYTES;

    /// Every interface that a release has written into saves. Add to it, and never remove from it.
    const RELEASED: [Interface; 2] = [
        Interface::FIRST,
        Interface {
            stack_bytes: 2 << 20,
            ..Interface::FIRST
        },
    ];

    /// A hash of the code in a Rust file, without its comments and its spacing.
    fn fingerprint(source: &str) -> u64 {
        let code = source.lines().filter_map(|line| line.split("//").next());
        let code: String = code.flat_map(str::split_whitespace).collect();
        XxHash3_64::oneshot(code.as_bytes())
    }

    #[test]
    fn every_interface_that_saves_hold_is_supported() {
        assert!(
            RELEASED.contains(&Interface::OWN),
            "add the new interface to RELEASED"
        );
        for interface in RELEASED {
            assert!(
                interface.is_supported(),
                "players have saves with {interface:?}: keep the code that runs it, and choose that code by the engine's interface"
            );
        }
    }

    #[test]
    fn the_protocol_and_the_tape_change_only_with_their_revisions() {
        assert_eq!(
            [
                (PROTOCOL_REVISION, fingerprint(include_str!("protocol.rs"))),
                (
                    TAPE_REVISION,
                    fingerprint(include_str!("../../data/layout.rs"))
                ),
            ],
            [(1, 10575278935745430612), (1, 10441781872951440701)],
            "raise the revision, unless engines that were built before the change still work"
        );
    }

    #[test]
    fn the_stack_size_is_the_one_that_the_engine_is_linked_with() {
        let script = include_str!("../../../guest/build.sh");
        let (_, after) = script.split_once("-zstack-size=").unwrap();
        assert_eq!(
            after.split_whitespace().next().unwrap().parse(),
            Ok(STACK_BYTES)
        );
    }

    #[test]
    fn saved_engines_keep_the_memory_that_they_had_beyond_the_heap() {
        assert_eq!(JS_ENGINE_BYTES.min(6656 << 10), 6656 << 10);
    }
}
