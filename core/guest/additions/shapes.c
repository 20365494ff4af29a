/* Remembers which shapes new objects start with, and which shape follows when a key is added. quickjs.c includes
   this file.

   What is remembered stays alive, with its prototype, until the next collection. That decides what is allocated
   later, so no address may decide what is remembered. */

#define TRANSITION_COUNT 256
/* A shape that is kept must be copied to grow, so large ones are not. */
#define MAX_KEPT_KEYS 24

typedef struct Transition {
    JSShape *from, *to;
    /* JS_ATOM_NULL if the key is not plain data. Such an entry only keeps its shapes alive. */
    JSAtom atom;
} Transition;

static Transition transitions[TRANSITION_COUNT];

/* The shapes that new literals and closures start with. Each is made when it is first needed. */
static struct {
    JSShape *literal, *arrow, *function;
} first_shapes;

/* A shape hands its seed on to those that follow it, so the seed tells shapes of different prototypes apart. */
static uint32_t next_shape_seed(JSRuntime *rt)
{
    static uint32_t count;

    return rt->prop_hash_seed + 37 * ++count;
}

static force_inline uint32_t transition_index(JSShape *from, JSAtom atom)
{
    return ((uint32_t)from->signature + from->prop_hash_seed + atom) % TRANSITION_COUNT;
}

/* The shape with one more key of plain data, if that is known. The key is then none of the shape's own. */
static force_inline JSShape *known_transition(JSShape *from, JSAtom atom)
{
    uint32_t index = transition_index(from, atom);
    Transition *known = &transitions[index];

    if (likely(known->from == from && known->atom == atom))
        return known->to;
    known = &transitions[index ^ 1];
    return known->from == from && known->atom == atom ? known->to : NULL;
}

static void forget_transition(JSRuntime *rt, Transition old)
{
    js_free_shape_null(rt, old.from);
    js_free_shape_null(rt, old.to);
}

/* Takes over a reference to from. */
static void keep_transition(JSRuntime *rt, JSShape *from, JSShape *to, JSAtom atom, int flags)
{
    uint32_t index = transition_index(from, atom);
    Transition *first = &transitions[index], *second = &transitions[index ^ 1], old = { 0 };

    if (first->to == to || second->to == to) {
        /* An equal shape may have taken the place of the one that is known. */
        first = first->to == to ? first : second;
        old = *first;
    } else if (first->from) {
        old = *second;
        *second = *first;
    }
    *first = (Transition){ from, js_dup_shape(to), flags == JS_PROP_C_W_E ? atom : JS_ATOM_NULL };
    forget_transition(rt, old);
}

void js_forget_shapes(JSRuntime *rt)
{
    for (Transition *known = transitions; known < transitions + TRANSITION_COUNT; known++) {
        Transition old = *known;

        if (old.from) {
            *known = (Transition){ 0 };
            forget_transition(rt, old);
        }
    }
    js_free_shape_null(rt, first_shapes.literal);
    js_free_shape_null(rt, first_shapes.arrow);
    js_free_shape_null(rt, first_shapes.function);
    memset(&first_shapes, 0, sizeof(first_shapes));
}

/* It is kept, or a loop that makes one object at a time would make the shape anew on each turn. */
static no_inline JSShape *make_empty_shape(JSContext *ctx, JSObject *prototype)
{
    JSShape *sh = js_new_shape(ctx, prototype);

    keep_transition(ctx->rt, js_dup_shape(sh), sh, JS_ATOM_NULL, 0);
    return sh;
}

/* Gives a reference. */
static force_inline JSShape *empty_shape(JSContext *ctx, JSObject *prototype)
{
    JSShape *sh;

    inline_call sh = find_hashed_shape_proto(ctx->rt, prototype);
    return likely(sh) ? js_dup_shape(sh) : make_empty_shape(ctx, prototype);
}

static no_inline JSShape *make_literal_shape(JSContext *ctx)
{
    return first_shapes.literal = empty_shape(ctx, class_prototype(ctx, JS_CLASS_OBJECT));
}

static force_inline JSShape *literal_shape(JSContext *ctx)
{
    return likely(first_shapes.literal) ? first_shapes.literal : make_literal_shape(ctx);
}

static no_inline JSShape *make_closure_shape(JSContext *ctx, bool has_prototype)
{
    static const JSShapeProperty keys[] = {
        { .atom = JS_ATOM_length, .flags = JS_PROP_CONFIGURABLE },
        { .atom = JS_ATOM_name, .flags = JS_PROP_CONFIGURABLE },
        { .atom = JS_ATOM_prototype, .flags = JS_PROP_WRITABLE | JS_PROP_AUTOINIT },
    };

    return js_new_shape_with2(ctx, class_prototype(ctx, JS_CLASS_BYTECODE_FUNCTION), 2 + has_prototype, keys);
}

static force_inline JSShape *closure_shape(JSContext *ctx, bool has_prototype)
{
    JSShape **kept = has_prototype ? &first_shapes.function : &first_shapes.arrow;

    if (unlikely(!*kept))
        *kept = make_closure_shape(ctx, has_prototype);
    return *kept;
}
