//! Keeps the wasm modules and large JS sources that were compiled last. A commander brings the same one to
//! every match.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Artifact;
use crate::limits::{PolicyLimits, Runtime};

const MAX_ARTIFACTS: usize = 64;
const MAX_CODE_BYTES: usize = 32 << 20;

pub(in crate::sandbox) static COMPILED: ArtifactCache = ArtifactCache::new();

/// The artifact that was used last comes first.
pub(in crate::sandbox) struct ArtifactCache(Mutex<VecDeque<Artifact>>);

impl ArtifactCache {
    const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    pub fn find(
        &self,
        runtime: Runtime,
        hash: [u8; 32],
        limits: &PolicyLimits,
    ) -> Option<Artifact> {
        let mut kept = self.0.lock();
        let is_wanted = |known: &Artifact| {
            (known.runtime(), known.hash(), known.limits()) == (runtime, hash, limits)
        };
        let position = kept.iter().position(is_wanted)?;
        let found = kept.remove(position)?;
        let unshared = without_variants(&found);
        kept.push_front(found);
        Some(unshared)
    }

    pub fn keep(&self, artifact: &Artifact) {
        if !artifact.0.program.is_slow_to_compile()
            || artifact.0.program.code_bytes() > MAX_CODE_BYTES
        {
            return;
        }
        let mut kept = self.0.lock();
        kept.push_front(without_variants(artifact));
        let mut bytes = 0;
        let mut fitting = 0;
        for artifact in kept.iter().take(MAX_ARTIFACTS) {
            bytes += artifact.0.program.code_bytes();
            if bytes > MAX_CODE_BYTES {
                break;
            }
            fitting += 1;
        }
        let _evicted = kept.split_off(fitting);
        // Unmapping code takes a while, and others need not wait for it.
        drop(kept);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

/// The engines that one match has resumed must not live on in the cache, or reach another match through it.
fn without_variants(artifact: &Artifact) -> Artifact {
    Artifact::of(Arc::clone(&artifact.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiled(number: usize, data_bytes: usize, limits: &PolicyLimits) -> Artifact {
        let module = format!(
            r#"(module (memory (export "memory") 16 16) (data (i32.const 0) "{}")
              (func (export "alloc") (param i32) (result i32) (i32.const {number}))
              (func (export "think") (param i32 i32) (result i64) (i64.const 0)))"#,
            "x".repeat(data_bytes)
        );
        Artifact::compile(Runtime::Wasm, &wat::parse_str(module).unwrap(), limits).unwrap()
    }

    #[test]
    fn a_module_is_found_only_under_the_limits_that_it_was_checked_against() {
        let cache = ArtifactCache::new();
        let limits = PolicyLimits::default();
        let artifact = compiled(0, 0, &limits);
        cache.keep(&artifact);
        assert!(Arc::ptr_eq(
            &cache
                .find(Runtime::Wasm, artifact.hash(), &limits)
                .unwrap()
                .0,
            &artifact.0
        ));
        assert!(
            cache
                .find(
                    Runtime::Wasm,
                    artifact.hash(),
                    &PolicyLimits {
                        fuel: Some(1),
                        ..limits
                    }
                )
                .is_none()
        );
    }

    #[test]
    fn the_longest_unused_goes_first_by_count_and_by_size() {
        let limits = PolicyLimits {
            max_artifact_bytes: 700_000,
            ..PolicyLimits::default()
        };
        for (data_bytes, most) in [(0, MAX_ARTIFACTS), (690_000, MAX_CODE_BYTES / 690_000)] {
            let cache = ArtifactCache::new();
            let artifacts: Vec<_> = (0..=most)
                .map(|number| compiled(number, data_bytes, &limits))
                .collect();
            for artifact in &artifacts {
                cache.keep(artifact);
                assert!(
                    cache
                        .find(Runtime::Wasm, artifacts[0].hash(), &limits)
                        .is_some()
                );
            }
            assert!(
                cache
                    .find(Runtime::Wasm, artifacts[1].hash(), &limits)
                    .is_none()
            );
            assert!(
                cache
                    .find(Runtime::Wasm, artifacts[most].hash(), &limits)
                    .is_some()
            );
        }
    }
}
