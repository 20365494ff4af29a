//! Counts the policy's heap, and ends the instance when it is exhausted.
//!
//! The end is a trap that the host raises, so a policy can neither catch nor forge it.
//!
//! QuickJS holds pointers into garbage across some allocations, so the allocator must not collect.
//! It lets the heap be overdrawn instead, and the next collection decides whether garbage was the cause.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::null_mut;

use rquickjs_sys::{self as qjs, size_t};

use crate::js::Local;

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    safe fn out_of_memory() -> !;
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
    fn malloc_usable_size(block: *const c_void) -> usize;
    // These two are our additions to QuickJS.
    fn js_forget_shapes(runtime: *mut qjs::JSRuntime);
    fn JS_SealArenas(runtime: *mut qjs::JSRuntime);
}

const LARGE_BYTES: usize = 256 << 10;
/// The allocations that an overdraft may last, so that a policy on its way to dropping something can do so.
/// They are the same in compiled code, which instructions are not.
const OVERDRAWN_ALLOCATIONS: u32 = 16;

struct Heap {
    runtime: Cell<*mut qjs::JSRuntime>,
    used: Cell<usize>,
    /// The most that was in use at one time.
    peak: Cell<usize>,
    allowance: Cell<usize>,
    /// What the built-ins use, plus the policy's allowance.
    limit: Cell<usize>,
    /// Halfway from the lowest recent use to the limit.
    collect_at: Cell<usize>,
    /// The most by which the limit was passed since the last collection.
    overdraft: Cell<usize>,
    overdrawn_allocations: Cell<u32>,
}

static HEAP: Local<Heap> = Local(Heap {
    runtime: Cell::new(null_mut()),
    used: Cell::new(0),
    peak: Cell::new(0),
    allowance: Cell::new(0),
    limit: Cell::new(isize::MAX as usize),
    collect_at: Cell::new(usize::MAX),
    overdraft: Cell::new(0),
    overdrawn_allocations: Cell::new(0),
});

pub fn new_runtime() -> *mut qjs::JSRuntime {
    let functions = qjs::JSMallocFunctions {
        js_calloc: Some(counted_calloc),
        js_malloc: Some(counted_malloc),
        js_free: Some(counted_free),
        js_realloc: Some(counted_realloc),
        js_malloc_usable_size: Some(usable_size),
    };
    // SAFETY: QuickJS copies the functions, which keep malloc's contract.
    unsafe {
        HEAP.runtime
            .set(qjs::JS_NewRuntime2(&functions, null_mut()));
        qjs::JS_SetInterruptHandler(HEAP.runtime.get(), Some(on_interrupt), null_mut());
    }
    HEAP.runtime.get()
}

/// Fills the gaps in the heap, so that what a policy allocates lies together and touches few pages.
pub fn seal() {
    js_heap_collect();
    // SAFETY: the runtime is live.
    unsafe { JS_SealArenas(HEAP.runtime.get()) };
    // Nothing so far was as large as this, so no gap is.
    let end = core::hint::black_box(malloc(LARGE_BYTES));
    // SAFETY: the block is not used.
    unsafe { free(end) };
    while core::hint::black_box(malloc(1)) < end {}
}

pub fn allow(bytes: usize) {
    HEAP.allowance.set(bytes);
    HEAP.peak.set(HEAP.used.get());
    HEAP.limit.set(HEAP.used.get() + bytes);
    HEAP.collect_at.set(halfway());
}

/// The most of its allowance that the policy has used at one time, garbage included.
#[unsafe(no_mangle)]
extern "C" fn peak_heap() -> usize {
    let built_ins = HEAP.limit.get() - HEAP.allowance.get();
    HEAP.peak.get() - built_ins
}

fn halfway() -> usize {
    HEAP.used
        .get()
        .midpoint(HEAP.limit.get())
        .min(HEAP.limit.get())
}

// quickjs.patch calls the next three, where it is safe to collect.

#[unsafe(no_mangle)]
extern "C" fn js_heap_exhausted() {
    out_of_memory()
}

#[unsafe(no_mangle)]
extern "C" fn js_heap_collect() {
    let (before, overdraft) = (HEAP.used.get(), HEAP.overdraft.take());
    HEAP.overdrawn_allocations.set(0);
    // SAFETY: the runtime is live.
    unsafe {
        js_forget_shapes(HEAP.runtime.get());
        qjs::JS_RunGC(HEAP.runtime.get());
    }
    if before.saturating_sub(HEAP.used.get()) < overdraft {
        out_of_memory();
    }
}

/// Linear memory has room for only a small overdraft, so large allocations collect first.
#[unsafe(no_mangle)]
pub extern "C" fn js_heap_make_room(size: usize) {
    if size >= LARGE_BYTES && HEAP.used.get().saturating_add(size) > HEAP.limit.get() {
        js_heap_collect();
    }
}

/// Decides on an overdraft. No call may end with one.
pub fn settle() {
    if HEAP.overdraft.get() > 0 {
        js_heap_collect();
    }
}

/// For a loop that may allocate without ever making an object, and so without ever collecting.
/// Every instruction and built-in that may allocate ends with it.
#[unsafe(no_mangle)]
pub extern "C" fn js_heap_settle_if_due() {
    if HEAP.overdrawn_allocations.get() >= OVERDRAWN_ALLOCATIONS {
        js_heap_collect();
    }
}

/// QuickJS calls this now and then from its own loops, for the same reason.
extern "C" fn on_interrupt(_: *mut qjs::JSContext, _: *mut c_void) -> c_int {
    settle();
    0
}

unsafe extern "C" fn counted_realloc(
    _: *mut c_void,
    block: *mut c_void,
    size: size_t,
) -> *mut c_void {
    // SAFETY: QuickJS passes null or a live block of this allocator.
    unsafe {
        let old_size = malloc_usable_size(block);
        let moved = if size as usize > HEAP.limit.get() {
            null_mut()
        } else {
            realloc(block, size as usize)
        };
        if moved.is_null() {
            out_of_memory();
        }
        let used = HEAP.used.get() - old_size + malloc_usable_size(moved);
        HEAP.used.set(used);
        HEAP.peak.set(HEAP.peak.get().max(used));
        if HEAP.overdraft.get() > 0 {
            HEAP.overdrawn_allocations.update(|count| count + 1);
        }
        if used > HEAP.collect_at.get() {
            // QuickJS would wait for half as much again, which may be past the limit.
            qjs::JS_SetGCThreshold(HEAP.runtime.get(), 0);
            HEAP.collect_at.set(halfway());
            HEAP.overdraft.set(
                HEAP.overdraft
                    .get()
                    .max(used.saturating_sub(HEAP.limit.get())),
            );
        }
        moved
    }
}

unsafe extern "C" fn counted_malloc(opaque: *mut c_void, size: size_t) -> *mut c_void {
    // SAFETY: reallocating null allocates.
    unsafe { counted_realloc(opaque, null_mut(), size) }
}

unsafe extern "C" fn counted_calloc(
    opaque: *mut c_void,
    count: size_t,
    size: size_t,
) -> *mut c_void {
    let size = count.saturating_mul(size);
    // SAFETY: the block is never null and has `size` bytes.
    unsafe {
        let block = counted_malloc(opaque, size);
        // In pieces, because the budget is not checked inside one fill.
        for piece in core::slice::from_raw_parts_mut(block.cast::<MaybeUninit<u8>>(), size as usize)
            .chunks_mut(LARGE_BYTES)
        {
            core::hint::black_box(piece).fill(MaybeUninit::new(0));
        }
        block
    }
}

unsafe extern "C" fn counted_free(_: *mut c_void, block: *mut c_void) {
    // SAFETY: QuickJS passes null or a live block of this allocator.
    unsafe {
        HEAP.used.set(HEAP.used.get() - malloc_usable_size(block));
        free(block);
    }
    HEAP.collect_at.set(HEAP.collect_at.get().min(halfway()));
}

unsafe extern "C" fn usable_size(block: *const c_void) -> size_t {
    // SAFETY: QuickJS passes null or a live block of this allocator.
    unsafe { malloc_usable_size(block) as size_t }
}

/// The engine's own buffers are not the policy's heap; only the size of linear memory bounds them.
struct Uncounted;

#[global_allocator]
static UNCOUNTED: Uncounted = Uncounted;

// SAFETY: malloc aligns to 16 bytes, which is enough for every type of this crate.
unsafe impl GlobalAlloc for Uncounted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = malloc(layout.size());
        if block.is_null() {
            out_of_memory()
        } else {
            block.cast()
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc`.
        unsafe { free(block.cast()) }
    }
}
