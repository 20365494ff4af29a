/* Frees what has lost its last reference. quickjs.c includes this file.

   An object's parts are freed in a loop, since a chain of objects may be longer than any stack. */

/* Objects that wait for that loop. They have left the collector's list, and are linked by link.next. */
static JSObject *dying_objects;

static force_inline void queue_dying(JSObject *p)
{
    struct list_head *link = &p->header.link;

    link->prev->next = link->next;
    link->next->prev = link->prev;
    link->next = (struct list_head *)dying_objects;
    dying_objects = p;
}

static force_inline bool is_simple_string(JSValueConst value)
{
    JSString *string = JS_VALUE_GET_STRING(value);

    return JS_VALUE_GET_TAG(value) == JS_TAG_STRING && !string->atom_type && string->kind == JS_STRING_KIND_NORMAL;
}

static force_inline void release_part(JSRuntime *rt, JSValue value)
{
    if (!JS_VALUE_HAS_REF_COUNT(value) || --JS_REF_COUNT(JS_VALUE_GET_PTR(value)) > 0)
        return;
    if (JS_IsObject(value))
        queue_dying(JS_VALUE_GET_OBJ(value));
    else
        js_free_value_rt(rt, value);
}

static force_inline void free_closure_parts(JSRuntime *rt, JSObject *p)
{
    JSFunctionBytecode *b = p->u.func.function_bytecode;
    JSVarRef **refs = p->u.func.var_refs;

    if (p->u.func.home_object)
        release_part(rt, object_value(p->u.func.home_object));
    if (refs) {
        for (int i = 0; i < b->closure_var_count; i++) {
            if (JS_REF_COUNT(refs[i]) > 1)
                JS_REF_COUNT(refs[i])--;
            else
                free_var_ref(rt, refs[i]);
        }
        give_block(rt, refs);
    }
    release_part(rt, JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, b));
}

static force_inline void free_dying(JSRuntime *rt, JSObject *p)
{
    JSShape *sh = p->shape;
    JSShapeProperty *key = get_shape_prop(sh);

    if (unlikely(p->first_weak_ref || !p->inner_capacity) ||
        (p->class_id != JS_CLASS_OBJECT && p->class_id != JS_CLASS_ARRAY &&
         p->class_id != JS_CLASS_BYTECODE_FUNCTION)) {
        init_list_head(&p->header.link);
        free_object(rt, p);
        return;
    }
    for (JSProperty *slot = p->prop, *end = slot + sh->prop_count; slot < end; slot++, key++) {
        if (unlikely(key->flags & JS_PROP_TMASK))
            free_property(rt, slot, key->flags);
        else
            release_part(rt, slot->u.value);
    }
    if (unlikely(--JS_REF_COUNT(sh) == 0))
        js_free_shape0(rt, sh);
    if (p->class_id == JS_CLASS_ARRAY) {
        JSValue *values = p->u.array.u.values;

        for (JSValue *element = values, *end = values + p->u.array.count; element < end; element++)
            release_part(rt, *element);
        if (values)
            give_block(rt, values);
    } else if (p->class_id == JS_CLASS_BYTECODE_FUNCTION) {
        free_closure_parts(rt, p);
    }
    give_small_block(p);
}

/* QuickJS's own list has only bytecode left. */
static no_inline void free_zero_refcount(JSRuntime *rt)
{
    rt->gc_phase = JS_GC_PHASE_DECREF;
    for (;;) {
        JSObject *p = dying_objects;

        if (p) {
            dying_objects = (JSObject *)p->header.link.next;
            free_dying(rt, p);
        } else if (unlikely(!list_empty(&rt->gc_zero_ref_count_list))) {
            free_gc_object(rt, list_entry(rt->gc_zero_ref_count_list.next, JSGCObjectHeader, link));
        } else {
            break;
        }
    }
    rt->gc_phase = JS_GC_PHASE_NONE;
}

no_inline void js_free_value_rt(JSRuntime *rt, JSValue value)
{
    if (JS_IsObject(value)) {
        if (unlikely(rt->gc_phase == JS_GC_PHASE_REMOVE_CYCLES))
            return;
        queue_dying(JS_VALUE_GET_OBJ(value));
        if (rt->gc_phase == JS_GC_PHASE_NONE)
            inline_call free_zero_refcount(rt);
    } else if (is_simple_string(value)) {
        give_block(rt, JS_VALUE_GET_PTR(value));
    } else {
        free_other_value(rt, value);
    }
}
