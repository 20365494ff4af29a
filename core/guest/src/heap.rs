//! Counts the policy's heap, and ends the instance when it is exhausted.
//!
//! The end is a trap that the host raises, so a policy can neither catch nor forge it.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ffi::c_void;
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
}

struct Heap {
    runtime: Cell<*mut qjs::JSRuntime>,
    used: Cell<usize>,
    /// What the built-ins use, plus the policy's allowance.
    limit: Cell<usize>,
    /// Halfway from the lowest recent use to the limit.
    collect_at: Cell<usize>,
    collecting: Cell<bool>,
}

static HEAP: Local<Heap> = Local(Heap {
    runtime: Cell::new(null_mut()),
    used: Cell::new(0),
    limit: Cell::new(isize::MAX as usize),
    collect_at: Cell::new(usize::MAX),
    collecting: Cell::new(false),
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
    HEAP.runtime.set(unsafe { qjs::JS_NewRuntime2(&functions, null_mut()) });
    HEAP.runtime.get()
}

pub fn allow(bytes: usize) {
    HEAP.limit.set(HEAP.used.get() + bytes);
    HEAP.collect_at.set(halfway());
}

fn halfway() -> usize {
    HEAP.used.get().midpoint(HEAP.limit.get())
}

/// Called by quickjs.patch.
#[unsafe(no_mangle)]
extern "C" fn js_heap_exhausted() {
    out_of_memory()
}

/// The last resort. QuickJS can collect wherever it can fail to allocate, as it does to throw.
#[cold]
fn collect_now() {
    if !HEAP.collecting.replace(true) {
        // SAFETY: the runtime is live, and this is not inside another such collection.
        unsafe { qjs::JS_RunGC(HEAP.runtime.get()) };
        HEAP.collecting.set(false);
    }
}

unsafe extern "C" fn counted_realloc(_: *mut c_void, block: *mut c_void, size: size_t) -> *mut c_void {
    // SAFETY: QuickJS passes null or a live block of this allocator.
    unsafe {
        let (old_size, size) = (malloc_usable_size(block), size as usize);
        let attempt = || {
            let fits = (HEAP.used.get() - old_size).saturating_add(size) <= HEAP.limit.get();
            if fits { realloc(block, size) } else { null_mut() }
        };
        let mut moved = attempt();
        if moved.is_null() {
            collect_now();
            moved = attempt();
        }
        if moved.is_null() {
            out_of_memory();
        }
        HEAP.used.set(HEAP.used.get() - old_size + malloc_usable_size(moved));
        if HEAP.used.get() > HEAP.collect_at.get() {
            // QuickJS would wait for half as much again, which may be past the limit.
            qjs::JS_SetGCThreshold(HEAP.runtime.get(), 0);
            HEAP.collect_at.set(halfway());
        }
        moved
    }
}

unsafe extern "C" fn counted_malloc(opaque: *mut c_void, size: size_t) -> *mut c_void {
    // SAFETY: reallocating null allocates.
    unsafe { counted_realloc(opaque, null_mut(), size) }
}

unsafe extern "C" fn counted_calloc(opaque: *mut c_void, count: size_t, size: size_t) -> *mut c_void {
    let size = count.saturating_mul(size);
    // SAFETY: the block is never null and has `size` bytes.
    unsafe {
        let block = counted_malloc(opaque, size);
        block.write_bytes(0, size as usize);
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
        let mut block = malloc(layout.size());
        if block.is_null() {
            collect_now();
            block = malloc(layout.size());
        }
        if block.is_null() { out_of_memory() } else { block.cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc`.
        unsafe { free(block.cast()) }
    }
}
