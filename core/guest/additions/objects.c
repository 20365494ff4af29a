/* Makes objects, and adds properties to them. quickjs.c includes this file.

   An object's values lie in its own block while they fit, and inner_capacity says how many do. Otherwise that is 0,
   and they have a block with room for the shape's prop_size. */

#define MAX_INNER_CAPACITY 31
/* For an object whose keys cannot be foreseen. */
#define USUAL_CAPACITY 4

/* Places in the word that follows an object's header. */
#define EXTENSIBLE_BIT (1 << 1)
#define FAST_ARRAY_BITS (3 << 3)
#define INNER_CAPACITY_SHIFT 9

static force_inline void release(JSContext *ctx, JSValue value)
{
    inline_call JS_FreeValueRT(ctx->rt, value);
}

/* It may collect, and so forget shapes. */
static force_inline void before_new_object(JSRuntime *rt)
{
    if (unlikely(rt->malloc_state.malloc_size - spare_bytes > rt->malloc_gc_threshold))
        js_trigger_gc(rt, 0);
}

/* Takes over a reference to the shape. The caller fills in its values, and what the class needs. */
static force_inline JSObject *allocate_object(JSRuntime *rt, JSShape *sh, JSClassID class_id, uint32_t capacity)
{
    /* A plain object has no use for the union. */
    size_t values_at = class_id == JS_CLASS_OBJECT ? offsetof(JSObject, u) : sizeof(JSObject);
    bool fits = capacity <= MAX_INNER_CAPACITY;
    JSObject *p;

    capacity = fits ? max_uint32(capacity, class_id == JS_CLASS_ARRAY ? 1 : 2) : 0;
    p = take_block(rt, fits ? values_at + capacity * sizeof(JSProperty) : sizeof(JSObject));
    /* All flags and the class, in one store. */
    *(uint32_t *)(&p->header + 1) = EXTENSIBLE_BIT | (class_id == JS_CLASS_ARRAY ? FAST_ARRAY_BITS : 0) |
                                    capacity << INNER_CAPACITY_SHIFT | class_id << 16;
    p->shape = sh;
    p->prop = likely(fits) ? (JSProperty *)((char *)p + values_at)
                           : js_malloc_rt(rt, sizeof(JSProperty) * sh->prop_size);
    p->first_weak_ref = NULL;
    JS_REF_COUNT(p) = 1;
    inline_call add_gc_object(rt, &p->header, JS_GC_OBJ_TYPE_JS_OBJECT);
    return p;
}

static force_inline JSValue object_value(JSObject *p)
{
    return JS_MKPTR(JS_TAG_OBJECT, p);
}

/* The capacity is how many properties are expected, or 0. */
JSValue JS_NewLiteral(JSContext *ctx, int capacity)
{
    before_new_object(ctx->rt);
    capacity = capacity ? min_uint32(capacity, MAX_INNER_CAPACITY) : USUAL_CAPACITY;
    return object_value(allocate_object(ctx->rt, js_dup_shape(literal_shape(ctx)), JS_CLASS_OBJECT, capacity));
}

/* Takes over the values, one for each key. The caller keeps the shape alive. */
static force_inline JSValue new_object_of_shape(JSContext *ctx, JSShape *sh, const JSValue *values)
{
    JSObject *p;

    before_new_object(ctx->rt);
    p = allocate_object(ctx->rt, js_dup_shape(sh), JS_CLASS_OBJECT, sh->prop_count);
    copy_words(p->prop, values, sh->prop_count);
    return object_value(p);
}

static force_inline JSValue new_instance(JSContext *ctx, JSObject *prototype)
{
    JSShape *sh;

    before_new_object(ctx->rt);
    sh = empty_shape(ctx, prototype);
    return object_value(allocate_object(ctx->rt, sh, JS_CLASS_OBJECT, sh->instance_capacity));
}

/* The object that a base class's constructor starts with. */
static force_inline JSValue new_this(JSContext *ctx, JSValueConst new_target)
{
    JSValue *prototype = JS_IsObject(new_target) ? own_data(JS_VALUE_GET_OBJ(new_target), JS_ATOM_prototype) : NULL;

    if (likely(prototype && JS_IsObject(*prototype)))
        return new_instance(ctx, JS_VALUE_GET_OBJ(*prototype));
    return create_from_any_ctor(ctx, new_target, JS_CLASS_OBJECT);
}

/* An empty array with room for this many elements. */
static force_inline JSObject *new_array(JSContext *ctx, uint32_t capacity)
{
    JSRuntime *rt = ctx->rt;
    JSValue *values = NULL;
    JSObject *p;

    before_new_object(rt);
    if (capacity) {
        if (unlikely(capacity > MAX_SMALL_BYTES / sizeof(JSValue))) {
            if (capacity > INT32_MAX / sizeof(JSValue))
                js_heap_exhausted();
            js_heap_make_room(capacity * sizeof(JSValue));
        }
        values = take_block(rt, capacity * sizeof(JSValue));
    }
    p = allocate_object(rt, js_dup_shape(ctx->array_shape), JS_CLASS_ARRAY, 1);
    p->prop[0].u.value = js_int32(0);
    p->u.array.u1.size = capacity;
    p->u.array.u.values = values;
    p->u.array.count = 0;
    return p;
}

static force_inline void set_count_and_length(JSObject *array, uint32_t count)
{
    array->u.array.count = count;
    array->prop[0].u.value = js_int32(count);
}

JSValue JS_NewArray(JSContext *ctx)
{
    return object_value(new_array(ctx, 0));
}

/* Takes over the values. */
JSValue JS_NewArrayFrom(JSContext *ctx, int count, const JSValue *values)
{
    JSObject *p = new_array(ctx, count);

    copy_words(p->u.array.u.values, values, count);
    set_count_and_length(p, count);
    return object_value(p);
}

/* A function that is neither async nor a generator. Takes over a reference to its bytecode. */
static JSValue new_closure(JSContext *ctx, JSFunctionBytecode *b, JSVarRef **outer_refs, JSStackFrame *sf)
{
    JSRuntime *rt = ctx->rt;
    JSAtom name = b->func_name == JS_ATOM_NULL ? JS_ATOM_empty_string : b->func_name;
    JSVarRef **refs = NULL;
    JSObject *p;

    before_new_object(rt);
    p = allocate_object(rt, js_dup_shape(closure_shape(ctx, b->has_prototype)), JS_CLASS_BYTECODE_FUNCTION,
                        2 + b->has_prototype);
    p->prop[0].u.value = js_int32(b->defined_arg_count);
    p->prop[1].u.value = name == JS_ATOM_empty_string ? js_dup(JS_MKPTR(JS_TAG_STRING, rt->atom_array[name]))
                                                      : JS_AtomToString(ctx, name);
    if (b->has_prototype) {
        p->is_constructor = true;
        p->prop[2].u.init.realm_and_id = (uintptr_t)JS_DupContext(ctx) | JS_AUTOINIT_ID_PROTOTYPE;
        p->prop[2].u.init.opaque = NULL;
    }
    if (b->closure_var_count)
        refs = take_block(rt, b->closure_var_count * sizeof(*refs));
    for (int i = 0; i < b->closure_var_count; i++) {
        JSClosureVar *variable = &b->closure_var[i];

        if (variable->closure_type == JS_CLOSURE_LOCAL || variable->closure_type == JS_CLOSURE_ARG) {
            inline_call refs[i] = get_var_ref(ctx, sf, variable->var_idx, variable->closure_type == JS_CLOSURE_ARG);
        } else {
            refs[i] = outer_refs[variable->var_idx];
            JS_REF_COUNT(refs[i])++;
        }
    }
    p->u.func.function_bytecode = b;
    p->u.func.var_refs = refs;
    p->u.func.home_object = NULL;
    return object_value(p);
}

/* The object's block is full. Later instances of its prototype get room for one more value. */
static no_inline void move_values_out(JSContext *ctx, JSObject *p)
{
    JSShape *sh = p->shape, *first = NULL;
    JSProperty *values = js_malloc_rt(ctx->rt, max_int(sh->prop_size, sh->prop_count * 3 / 2) * sizeof(JSProperty));

    copy_words(values, p->prop, sh->prop_count);
    p->prop = values;
    p->inner_capacity = 0;
    if (p->class_id == JS_CLASS_OBJECT && sh->proto && sh->proto != class_prototype(ctx, JS_CLASS_OBJECT))
        first = find_hashed_shape_proto(ctx->rt, sh->proto);
    if (first && first->instance_capacity == sh->prop_count && sh->prop_count < MAX_KEPT_KEYS)
        first->instance_capacity++;
}

/* Follows a change in the prop_size of the object's shape. */
static JSProperty *resize_values(JSContext *ctx, JSObject *p, uint32_t size)
{
    return p->inner_capacity ? p->prop : js_realloc(ctx, p->prop, size * sizeof(JSProperty));
}

/* The transition keeps the old shape alive. */
static force_inline JSProperty *follow_transition(JSObject *p, JSShape *to)
{
    JS_REF_COUNT(p->shape)--;
    p->shape = js_dup_shape(to);
    return &p->prop[to->prop_count - 1];
}

/* The caller fills in the value. */
static no_inline JSProperty *add_property(JSContext *ctx, JSObject *p, JSAtom atom, int flags)
{
    JSShape *from = p->shape, *to;
    JSProperty *slot;

    if (p->inner_capacity && p->inner_capacity == from->prop_count)
        move_values_out(ctx, p);
    /* A new index may change what is known of the prototypes of arrays. */
    if (!from->is_hashed || from->prop_count >= MAX_KEPT_KEYS || __JS_AtomIsTaggedInt(atom))
        return add_to_shape(ctx, p, atom, flags);
    to = flags == JS_PROP_C_W_E ? known_transition(from, atom) : NULL;
    if (to) {
        if (to->prop_size != from->prop_size)
            p->prop = resize_values(ctx, p, to->prop_size);
        return follow_transition(p, to);
    }
    js_dup_shape(from);
    slot = add_to_shape(ctx, p, atom, flags);
    keep_transition(ctx->rt, from, p->shape, atom, flags);
    return slot;
}

static no_inline void append_slowly(JSContext *ctx, JSObject *p, JSAtom atom, JSValue value)
{
    JSProperty *slot = add_property(ctx, p, atom, JS_PROP_C_W_E);

    if (!slot)
        js_heap_exhausted();
    slot->u.value = value;
}

/* Takes over the value. The object is ordinary and extensible, and lacks the key. */
__attribute__((always_inline)) void JS_AppendProperty(JSContext *ctx, JSObject *p, JSAtom atom, JSValue value)
{
    JSShape *to = known_transition(p->shape, atom);

    if (likely(to && to->prop_count <= p->inner_capacity))
        follow_transition(p, to)->u.value = value;
    else
        append_slowly(ctx, p, atom, value);
}

/* Defines a field of a literal or of a class. Takes over the value. */
static force_inline int define_field(JSContext *ctx, JSValueConst object, JSAtom atom, JSValue value)
{
    JSObject *p = JS_VALUE_GET_OBJ(object);

    if (unlikely(!JS_IsObject(object) || !p->extensible || p->is_exotic || has_key(p, atom)))
        return JS_DefinePropertyValue(ctx, object, atom, value, JS_PROP_C_W_E | JS_PROP_THROW);
    JS_AppendProperty(ctx, p, atom, value);
    return true;
}

/* Gives an anonymous function the name of its variable or key, and says whether it has. */
static force_inline bool name_closure(JSContext *ctx, JSValueConst function, JSAtom name)
{
    JSObject *p = JS_VALUE_GET_OBJ(function);
    JSValue empty = JS_MKPTR(JS_TAG_STRING, ctx->rt->atom_array[JS_ATOM_empty_string]);

    if (!JS_IsObject(function) || (p->shape != first_shapes.arrow && p->shape != first_shapes.function) ||
        p->prop[1].u.value != empty || name == JS_ATOM_NULL)
        return false;
    p->prop[1].u.value = JS_AtomToString(ctx, name);
    release(ctx, empty);
    return true;
}
