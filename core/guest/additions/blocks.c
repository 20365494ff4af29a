/* Allocates small blocks in a few instructions. quickjs.c includes this file.

   A freed block waits in a list for its size, and goes back to its arena only at a collection, or when the heap
   would otherwise grow. Until then it counts as used, as garbage does. Allocating never fails: it traps. */

#define MAX_SMALL_BYTES (JS_ARENA_MAX_SMALL_SIZE - sizeof(JSMallocBlockHeader))
/* How far spare blocks may take the heap past its peak, besides an eighth of that. */
#define SPARE_ALLOWANCE (128 << 10)

/* In place of the index of a size. See drop_first_word. */
#define SHORTENED 0xfe

/* Each block begins with the address of the next. */
static void *spare_blocks[JS_ARENA_BLOCK_SIZE_COUNT];
static size_t peak_live_bytes;

static force_inline JSMallocBlockHeader *header_of(void *block)
{
    return container_of(block, JSMallocBlockHeader, user_data);
}

static force_inline bool is_small_block(void *block)
{
    return header_of(block)->u.block_idx != JS_ARENA_FREE_NIL;
}

static force_inline size_t small_block_bytes(void *block)
{
    return arena_block_sizes[header_of(block)->block_size_idx] - sizeof(JSMallocBlockHeader);
}

static no_inline void release_spare_blocks(JSRuntime *rt)
{
    for (int i = 0; i < JS_ARENA_BLOCK_SIZE_COUNT; i++) {
        while (spare_blocks[i]) {
            void *block = spare_blocks[i];

            spare_blocks[i] = *(void **)block;
            free_to_arena(rt, block);
        }
    }
    spare_bytes = 0;
}

/* A hash of which blocks are spare, in their order. It tells tests whether two runs have allocated alike. */
uint32_t js_hash_spare_blocks(void)
{
    uint32_t hash = 0;

    for (int i = 0; i < JS_ARENA_BLOCK_SIZE_COUNT; i++) {
        for (void *block = spare_blocks[i]; block; block = *(void **)block)
            hash = 31 * hash + (uintptr_t)block;
    }
    return hash;
}

static void prepare_to_grow(JSRuntime *rt, size_t size)
{
    size_t total = rt->malloc_state.malloc_size + size;

    if (total - spare_bytes > peak_live_bytes)
        peak_live_bytes = total - spare_bytes;
    if (total - peak_live_bytes > peak_live_bytes / 8 + SPARE_ALLOWANCE && total > peak_live_bytes)
        release_spare_blocks(rt);
}

static no_inline void *take_fresh_block(JSRuntime *rt, size_t size)
{
    prepare_to_grow(rt, size);
    return malloc_from_arena(rt, size);
}

static force_inline void *take_block(JSRuntime *rt, size_t size)
{
    size_t total = (size + sizeof(JSMallocBlockHeader) + 7) & ~7;
    int index;
    void *block;

    if (unlikely(size - 1 >= MAX_SMALL_BYTES))
        return take_fresh_block(rt, size);
    index = likely(total <= 128) ? total / 8 - 2 : arena_get_size_index(total);
    block = spare_blocks[index];
    if (unlikely(!block))
        return take_fresh_block(rt, size);
    spare_blocks[index] = *(void **)block;
    spare_bytes -= arena_block_sizes[index];
    return block;
}

static force_inline void give_small_block(void *block)
{
    int index = header_of(block)->block_size_idx;

    *(void **)block = spare_blocks[index];
    spare_blocks[index] = block;
    spare_bytes += arena_block_sizes[index];
}

/* Drops the first word of a block, and gives the rest. The word becomes a header that says how far back the
   real one is. Only freeing and reallocating know of such a header. */
static void *drop_first_word(void *block)
{
    JSMallocBlockHeader *header = header_of(block);
    int dropped = header->block_size_idx == SHORTENED ? header->ref_count : 0;

    header[1] = (JSMallocBlockHeader){ .u.block_idx = JS_ARENA_FREE_NIL, .block_size_idx = SHORTENED,
                                       .ref_count = dropped + sizeof(*header) };
    return header[1].user_data;
}

static force_inline size_t dropped_bytes(void *block)
{
    return header_of(block)->block_size_idx == SHORTENED ? header_of(block)->ref_count : 0;
}

static no_inline void give_rare_block(JSRuntime *rt, void *block)
{
    free_to_arena(rt, (char *)block - dropped_bytes(block));
}

static force_inline void give_block(JSRuntime *rt, void *block)
{
    if (likely(is_small_block(block)))
        give_small_block(block);
    else
        give_rare_block(rt, block);
}

/* A call of memcpy leaves the sandbox, which costs more than copying a few words does. Here and elsewhere, a
   volatile store keeps the compiler from turning a loop into such a call. */
static force_inline void copy_words(void *to, const void *from, size_t count)
{
    if (count > 24) {
        memmove(to, from, 8 * count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        ((volatile uint64_t *)to)[i] = ((const uint64_t *)from)[i];
}

void *js_malloc_rt(JSRuntime *rt, size_t size)
{
    return take_block(rt, size);
}

void *js_calloc_rt(JSRuntime *rt, size_t count, size_t size)
{
    uint64_t bytes = (uint64_t)count * size;
    volatile uint64_t *words;

    if (bytes > MAX_SMALL_BYTES) {
        prepare_to_grow(rt, bytes);
        return calloc_from_arena(rt, count, size);
    }
    words = take_block(rt, bytes);
    for (size_t i = 0; 8 * i < bytes; i++)
        words[i] = 0;
    return (void *)words;
}

void js_free_rt(JSRuntime *rt, void *block)
{
    if (block)
        give_block(rt, block);
}

void *js_realloc_rt(JSRuntime *rt, void *block, size_t size)
{
    size_t old_size;
    void *moved;

    if (!block)
        return take_block(rt, size);
    if (unlikely(dropped_bytes(block))) {
        size_t dropped = dropped_bytes(block);
        void *whole = (char *)block - dropped;

        block = memmove(whole, block, js_arena_usable_size(rt, whole) - dropped);
    }
    old_size = js_arena_usable_size(rt, block);
    if (!is_small_block(block) || size == 0) {
        if (size > old_size)
            prepare_to_grow(rt, size - old_size);
        return realloc_in_arena(rt, block, size);
    }
    if (size <= old_size)
        return block;
    moved = take_block(rt, size);
    if (!moved)
        return NULL;
    JS_GC_TYPE(moved) = JS_GC_TYPE(block);
    JS_GC_MARK(moved) = JS_GC_MARK(block);
    JS_REF_COUNT(moved) = JS_REF_COUNT(block);
    copy_words(moved, block, old_size / 8);
    give_small_block(block);
    return moved;
}
