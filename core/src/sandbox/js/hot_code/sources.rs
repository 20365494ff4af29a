//! Finds the code of a source on an engine, wherever in the process it was compiled.
//!
//! The code lives while an artifact or an instance uses it, and for a while after, since a deploy often
//! follows a practice run.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::by_plan::CodeByPlan;
use super::latest::LatestCode;
use crate::sandbox::js::JsEngine;

const MAX_UNUSED_SOURCES: usize = 64;
const MAX_UNUSED_BYTES: usize = 32 << 20;

static SOURCES: Mutex<Sources> = Mutex::new(Sources {
    used: BTreeMap::new(),
    unused: VecDeque::new(),
});

/// The source's hash, and the address of the compiled engine, which stands for its id and its budget mode.
type Key = ([u8; 32], usize);

struct Sources {
    used: BTreeMap<Key, Weak<HotSource>>,
    /// The one that was used last comes first.
    unused: VecDeque<UnusedSource>,
}

struct UnusedSource {
    key: Key,
    /// While it is held, no other engine can get the address in the key.
    _engine: Weak<JsEngine>,
    code: SourceCode,
    bytes: usize,
}

/// The engine's budget mode decides which of the two is used.
#[derive(Default)]
struct SourceCode {
    latest: LatestCode,
    by_plan: CodeByPlan,
}

/// One source on one engine.
pub(in crate::sandbox) struct HotSource {
    key: Key,
    engine: Arc<JsEngine>,
    code: SourceCode,
}

/// Keeps an artifact's code alive from its first instance on. Clones share it.
#[derive(Clone, Default)]
pub(in crate::sandbox) struct HotSourceCell(Arc<OnceLock<Arc<HotSource>>>);

impl HotSourceCell {
    /// Every call must name the same source and engine.
    pub fn get(&self, hash: [u8; 32], engine: &Arc<JsEngine>) -> Arc<HotSource> {
        Arc::clone(self.0.get_or_init(|| HotSource::of(hash, engine)))
    }
}

impl HotSource {
    fn of(hash: [u8; 32], engine: &Arc<JsEngine>) -> Arc<Self> {
        let key = (hash, Arc::as_ptr(engine).addr());
        let mut sources = SOURCES.lock();
        if let Some(used) = sources.used.get(&key).and_then(Weak::upgrade) {
            return used;
        }
        let position = sources.unused.iter().position(|unused| unused.key == key);
        let unused = position.and_then(|position| sources.unused.remove(position));
        let source = Arc::new(Self {
            key,
            engine: Arc::clone(engine),
            code: unused.map_or_else(SourceCode::default, |unused| unused.code),
        });
        sources.used.insert(key, Arc::downgrade(&source));
        source
    }

    /// Frees the code that nothing uses.
    pub fn clear_cache() {
        let _unused = std::mem::take(&mut SOURCES.lock().unused);
    }

    pub(super) fn engine(&self) -> &Arc<JsEngine> {
        &self.engine
    }

    pub(super) fn latest(&self) -> &LatestCode {
        &self.code.latest
    }

    pub(super) fn by_plan(&self) -> &CodeByPlan {
        &self.code.by_plan
    }
}

impl Drop for HotSource {
    fn drop(&mut self) {
        let mut code = std::mem::take(&mut self.code);
        code.latest.forget_attempts();
        let mut sources = SOURCES.lock();
        // Another thread may have found this one dead, and put a new one in its place.
        let entry = sources.used.get(&self.key);
        if !entry.is_some_and(|entry| std::ptr::eq(entry.as_ptr(), self)) {
            return;
        }
        sources.used.remove(&self.key);
        if code.latest.is_empty() && code.by_plan.is_empty() {
            return;
        }
        sources.unused.push_front(UnusedSource {
            key: self.key,
            _engine: Arc::downgrade(&self.engine),
            bytes: code.latest.bytes() + code.by_plan.bytes(),
            code,
        });
        let mut total = 0;
        let fitting = sources.unused.iter().take(MAX_UNUSED_SOURCES);
        let fitting = fitting.take_while(|unused| {
            total += unused.bytes;
            total <= MAX_UNUSED_BYTES
        });
        let fitting = fitting.count();
        let _evicted = sources.unused.split_off(fitting);
        // Unmapping code takes a while, and others need not wait for it.
        drop(sources);
    }
}
