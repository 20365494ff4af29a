/* Reads, writes, lists and copies the properties of plain objects by computed keys. quickjs.c includes this file. */

static force_inline bool starts_with_digit(JSString *name)
{
    return name->len > 0 && is_num(string_get(name, 0));
}

/* Whether it is a string that is no index. If it is no atom either, no object has it as a key. */
static force_inline bool is_name(JSValueConst key)
{
    JSString *name = JS_VALUE_GET_STRING(key);
    uint32_t index;

    return JS_VALUE_GET_TAG(key) == JS_TAG_STRING && !(starts_with_digit(name) && is_num_string(&index, name));
}

/* The atom that a key is, without a reference. It is JS_ATOM_NULL if there is none yet, or if that is hard to tell. */
static force_inline JSAtom existing_atom(JSRuntime *rt, JSValueConst key)
{
    JSString *name = JS_VALUE_GET_STRING(key);
    uint32_t hash;

    if (is_natural_int(key))
        return __JS_AtomFromUInt32(JS_VALUE_GET_INT(key));
    if (JS_VALUE_GET_TAG(key) != JS_TAG_STRING)
        return JS_ATOM_NULL;
    hash = js_string_hash(rt, name);
    for (JSAtom atom = rt->atom_hash[hash & (rt->atom_hash_size - 1)]; atom;) {
        JSString *known = rt->atom_array[atom];

        if (known->atom_type == JS_ATOM_TYPE_STRING &&
            (known == name || (known->hash == hash && js_string_eq(known, name))))
            return atom;
        atom = known->hash_next;
    }
    return JS_ATOM_NULL;
}

/* The first object of the chain that has the key or is exotic, or NULL. None has JS_ATOM_NULL. */
static force_inline JSObject *find_holder(JSObject *p, JSAtom atom, JSShapeProperty **key, JSProperty **slot)
{
    for (; p; p = p->shape->proto) {
        inline_call *key = find_own_property(slot, p, atom);
        if (*key || p->is_exotic)
            break;
    }
    return p;
}

/* As a key, -0 is the same as 0. */
static force_inline JSValue narrowed_key(JSValue key)
{
    return key == js_float64(-0.0) ? js_int32(0) : narrowed(key);
}

/* Takes over the key. */
JSValue JS_GetPropertyValue(JSContext *ctx, JSValueConst object, JSValue key)
{
    JSObject *p = JS_VALUE_GET_OBJ(object);
    JSShapeProperty *found;
    JSProperty *slot;
    JSAtom atom;

    key = narrowed_key(key);
    if (JS_VALUE_GET_TAG(object) == JS_TAG_STRING && key < js_int32(JS_VALUE_GET_STRING(object)->len))
        return js_new_string_char(ctx, string_get(JS_VALUE_GET_STRING(object), JS_VALUE_GET_INT(key)));
    /* Reading past either end of an array is a common way to test for an edge. */
    if (JS_VALUE_GET_TAG(key) == JS_TAG_INT && is_plain_array(ctx, object) && ctx->std_array_prototype) {
        if ((uint32_t)key < p->u.array.count)
            return js_dup(p->u.array.u.values[(uint32_t)key]);
        if (JS_VALUE_GET_INT(key) >= 0 && p->shape->proto->u.array.count == 0)
            return JS_UNDEFINED;
    }
    if (!JS_IsObject(object) || p->class_id != JS_CLASS_OBJECT)
        return generic_get_property_value(ctx, object, key);
    atom = existing_atom(ctx->rt, key);
    if (!atom && !is_name(key))
        return generic_get_property_value(ctx, object, key);
    p = find_holder(p, atom, &found, &slot);
    if (p && (!found || (found->flags & JS_PROP_TMASK)))
        return generic_get_property_value(ctx, object, key);
    release(ctx, key);
    return p ? js_dup(slot->u.value) : JS_UNDEFINED;
}

/* Assigns to a plain object, unless that may run code or fail. Takes over the value if it has, and says so. */
static force_inline bool assign_plainly(JSContext *ctx, JSObject *p, JSAtom atom, JSValue value)
{
    JSShapeProperty *found;
    JSProperty *slot;
    JSObject *holder = find_holder(p, atom, &found, &slot);
    JSValue old;

    if (!holder && p->extensible) {
        JS_AppendProperty(ctx, p, atom, value);
        return true;
    }
    if (holder != p || !found || (found->flags & (JS_PROP_TMASK | JS_PROP_WRITABLE)) != JS_PROP_WRITABLE)
        return false;
    old = slot->u.value;
    slot->u.value = value;
    release(ctx, old);
    return true;
}

/* Takes over the key and the value. */
int JS_SetPropertyValue(JSContext *ctx, JSValueConst object, JSValue key, JSValue value, int flags)
{
    JSObject *p = JS_VALUE_GET_OBJ(object);
    JSAtom atom;

    key = narrowed_key(key);
    if (!JS_IsObject(object) || p->class_id != JS_CLASS_OBJECT || (flags & JS_PROP_NO_ADD) ||
        !(atom = existing_atom(ctx->rt, key)) || !assign_plainly(ctx, p, atom, value))
        return generic_set_property_value(ctx, object, key, value, flags);
    release(ctx, key);
    return true;
}

/* The object, if all its properties are plain data with names that are listed in the order of their adding. */
static JSObject *plain_record(JSRuntime *rt, JSValueConst value)
{
    JSObject *p = JS_VALUE_GET_OBJ(value);
    JSShapeProperty *key;

    if (!JS_IsObject(value) || p->class_id != JS_CLASS_OBJECT)
        return NULL;
    key = get_shape_prop(p->shape);
    for (JSShapeProperty *end = key + p->shape->prop_count; key < end; key++) {
        if (key->atom == JS_ATOM_NULL)
            continue;
        if (key->flags != JS_PROP_C_W_E || __JS_AtomIsTaggedInt(key->atom))
            return NULL;
        JSString *name = rt->atom_array[key->atom];

        /* An index too large for an atom of its own has ten digits. */
        if (name->atom_type != JS_ATOM_TYPE_STRING || (name->len == 10 && starts_with_digit(name)))
            return NULL;
    }
    return p;
}

static JSValue js_object_keys(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int kind)
{
    JSObject *p = plain_record(ctx->rt, argv[0]), *list;

    if (!p)
        return generic_object_keys(ctx, this_val, argc, argv, kind);
    list = new_array(ctx, p->shape->prop_count);
    for (int i = 0, count = 0; i < p->shape->prop_count; i++) {
        JSAtom atom = get_shape_prop(p->shape)[i].atom;
        JSValue name = JS_MKPTR(JS_TAG_STRING, ctx->rt->atom_array[atom]), value = p->prop[i].u.value;

        if (atom == JS_ATOM_NULL)
            continue;
        list->u.array.u.values[count] = kind == JS_ITERATOR_KIND_KEY_AND_VALUE
                                            ? new_pair(ctx, name, value)
                                            : js_dup(kind == JS_ITERATOR_KIND_KEY ? name : value);
        set_count_and_length(list, ++count);
    }
    return object_value(list);
}

/* Does { ...source } for the literal that is being made, and says whether it has. */
static bool spread_record(JSContext *ctx, JSValueConst literal, JSValueConst source)
{
    JSObject *from = plain_record(ctx->rt, source), *to = JS_VALUE_GET_OBJ(literal);
    JSShape *sh;

    if (!from)
        return false;
    sh = from->shape;
    if (!sh->is_hashed || to->shape->prop_count > 0 || to->shape->proto != sh->proto || !to->inner_capacity) {
        for (int i = 0; i < sh->prop_count; i++) {
            if (get_shape_prop(sh)[i].atom != JS_ATOM_NULL)
                define_field(ctx, literal, get_shape_prop(sh)[i].atom, js_dup(from->prop[i].u.value));
        }
        return true;
    }
    if (sh->prop_count > to->inner_capacity) {
        to->prop = js_malloc(ctx, sh->prop_size * sizeof(JSProperty));
        to->inner_capacity = 0;
    }
    for (int i = 0; i < sh->prop_count; i++)
        to->prop[i].u.value = js_dup(from->prop[i].u.value);
    js_dup_shape(sh);
    js_free_shape(ctx->rt, to->shape);
    to->shape = sh;
    return true;
}

static bool has_enumerable_keys(JSObject *p)
{
    JSShapeProperty *keys = get_shape_prop(p->shape);

    for (int i = 0; i < p->shape->prop_count; i++) {
        if (keys[i].flags & JS_PROP_ENUMERABLE)
            return true;
    }
    return false;
}

/* Takes over the object. QuickJS keeps a loop's keys as those of its iterator, which can often share the object's shape. */
static JSValue build_for_in_iterator(JSContext *ctx, JSValue object)
{
    JSObject *p = plain_record(ctx->rt, object), *iterator;

    if (!p || !p->shape->is_hashed || p->shape->prop_count > MAX_KEPT_KEYS)
        return generic_for_in_iterator(ctx, object);
    for (JSObject *prototype = p->shape->proto; prototype; prototype = prototype->shape->proto) {
        if (prototype->is_exotic || has_enumerable_keys(prototype))
            return generic_for_in_iterator(ctx, object);
    }
    before_new_object(ctx->rt);
    iterator = allocate_object(ctx->rt, js_dup_shape(p->shape), JS_CLASS_FOR_IN_ITERATOR, p->shape->prop_count);
    for (int i = 0; i < p->shape->prop_count; i++)
        iterator->prop[i].u.value = JS_NULL;
    iterator->u.for_in_iterator = take_block(ctx->rt, sizeof(JSForInIterator));
    *iterator->u.for_in_iterator = (JSForInIterator){ .obj = object };
    return object_value(iterator);
}

/* Whether the object has the key, itself or else on its chain. It is -1 if that is hard to tell. */
static force_inline int has_plain_key(JSContext *ctx, JSValueConst object, JSValueConst key, bool own_only)
{
    JSObject *p = JS_VALUE_GET_OBJ(object);
    JSAtom atom;

    if (!JS_IsObject(object) || p->class_id != JS_CLASS_OBJECT)
        return -1;
    atom = existing_atom(ctx->rt, key);
    if (!atom && !is_name(key))
        return -1;
    for (; p; p = own_only ? NULL : p->shape->proto) {
        if (p->is_exotic)
            return -1;
        if (atom && has_key(p, atom))
            return true;
    }
    return false;
}
