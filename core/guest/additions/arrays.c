/* Keeps arrays in their quick form. quickjs.c includes this file.
   QuickJS turns an array into a table of properties, once an element is deleted or set past its end. */

/* Replaces del_count elements from start on by items. Gives 1 if it has, 0 if obj is
   no plain array of len elements, and -1 for an exception. */
static int js_splice_fast(JSContext *ctx, JSValueConst obj, int64_t len, int64_t start,
                          int64_t del_count, int item_count, JSValueConst *items)
{
    JSObject *p = JS_VALUE_GET_OBJ(obj);
    int64_t new_len = len - del_count + item_count;
    JSValue *values;

    if (!js_is_fast_array(ctx, obj) || p->u.array.count != len || p->prop[0].u.value != js_int32(len) ||
        !(get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE) || new_len > INT32_MAX)
        return 0;
    /* A new element would meet any setter that a prototype has for its index. */
    if (new_len > len && !(p->extensible && ctx->std_array_prototype &&
                           p->shape->proto == JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_ARRAY])))
        return 0;
    if (new_len > p->u.array.u1.size && expand_fast_array(ctx, p, new_len))
        return -1;
    values = p->u.array.u.values;
    /* Freeing runs no JS, and so cannot change the array. */
    for (int64_t i = start; i < start + del_count; i++)
        set_value(ctx, &values[i], JS_UNDEFINED);
    memmove(values + start + item_count, values + start + del_count,
            (len - start - del_count) * sizeof(JSValue));
    for (int i = 0; i < item_count; i++)
        values[start + i] = js_dup(items[i]);
    p->u.array.count = new_len;
    p->prop[0].u.value = js_int32(new_len);
    return 1;
}

/* The array, if it has an element at each index below its length. */
static force_inline JSObject *dense_array(JSValueConst value)
{
    JSObject *p = JS_VALUE_GET_OBJ(value);

    return JS_IsObject(value) && p->class_id == JS_CLASS_ARRAY && p->fast_array &&
           p->prop[0].u.value == js_int32(p->u.array.count) ? p : NULL;
}

/* Whether it is an array in its quick form, to which nothing has been done but changing its elements or length. */
static force_inline bool is_plain_array(JSContext *ctx, JSValueConst value)
{
    JSObject *p = JS_VALUE_GET_OBJ(value);

    return JS_IsObject(value) && p->shape == ctx->array_shape && p->fast_array && p->extensible &&
           p->class_id == JS_CLASS_ARRAY && JS_VALUE_GET_TAG(p->prop[0].u.value) == JS_TAG_INT;
}

/* The capacity that follows the present one. A length that lies ahead says where filling will end. */
static uint32_t next_capacity(JSObject *p, uint32_t needed)
{
    uint32_t size = p->u.array.u1.size;
    JSValue length = p->prop[0].u.value;

    if (p->class_id == JS_CLASS_ARRAY && JS_VALUE_GET_TAG(length) == JS_TAG_INT && JS_VALUE_GET_INT(length) > needed)
        return max_uint32(min_int64(JS_VALUE_GET_INT(length), 2 * (int64_t)needed + 256), size + size / 8);
    return size < 32 ? max_uint32(2 * size, 4) : size + size / 2;
}

static force_inline int reserve_elements(JSContext *ctx, JSObject *p, uint32_t count)
{
    return count > p->u.array.u1.size ? expand_fast_array(ctx, p, count) : 0;
}

/* Adds to the elements of a plain array, and raises its length if need be. */
static force_inline int append_elements(JSContext *ctx, JSObject *p, const JSValue *values, uint32_t count)
{
    uint32_t end = p->u.array.count + count;
    JSValue *to;

    if (reserve_elements(ctx, p, end))
        return -1;
    to = p->u.array.u.values + p->u.array.count;
    for (uint32_t i = 0; i < count; i++)
        to[i] = js_dup(values[i]);
    p->u.array.count = end;
    if (end > JS_VALUE_GET_INT(p->prop[0].u.value))
        p->prop[0].u.value = js_int32(end);
    return 0;
}

/* Defines the element that follows a plain array's last, and takes over the value. Says whether it has. */
static force_inline bool define_next_element(JSContext *ctx, JSValueConst array, int64_t index, JSValue value)
{
    JSObject *p = JS_VALUE_GET_OBJ(array);

    if (!is_plain_array(ctx, array) || index != p->u.array.count || reserve_elements(ctx, p, index + 1))
        return false;
    p->u.array.u.values[index] = value;
    p->u.array.count = index + 1;
    if (index >= JS_VALUE_GET_INT(p->prop[0].u.value))
        p->prop[0].u.value = js_int32(index + 1);
    return true;
}

/* As new Array(length) is: it has no elements yet. */
static JSValue new_array_of_length(JSContext *ctx, uint32_t length)
{
    JSObject *p = new_array(ctx, length <= 256 ? length : 0);

    p->prop[0].u.value = js_int32(length);
    return object_value(p);
}

static JSValue js_create_array(JSContext *ctx, int count, JSValueConst *values)
{
    JSObject *p = new_array(ctx, count);

    for (int i = 0; i < count; i++)
        p->u.array.u.values[i] = js_dup(values[i]);
    set_count_and_length(p, count);
    return object_value(p);
}

/* A hole of an array that is a table has been filled. If that was the last, the array gets its quick form back.
   This is tried only once, since it takes as long as the array is. */
static void compact_array(JSContext *ctx, JSObject *p)
{
    JSShape *sh = p->shape;
    JSShapeProperty *keys = get_shape_prop(sh);
    uint32_t count = sh->prop_count - 1;
    JSValue *values;

    if (p->prop[0].u.value != js_int32(count) || p->was_compacted || sh->proto != ctx->array_shape->proto)
        return;
    p->was_compacted = true;
    if (!(keys[0].flags & JS_PROP_WRITABLE))
        return;
    for (uint32_t i = 1; i <= count; i++) {
        if (!__JS_AtomIsTaggedInt(keys[i].atom) || __JS_AtomToUInt32(keys[i].atom) >= count ||
            keys[i].flags != JS_PROP_C_W_E)
            return;
    }
    values = js_malloc(ctx, count * sizeof(JSValue));
    for (uint32_t i = 1; i <= count; i++)
        values[__JS_AtomToUInt32(keys[i].atom)] = p->prop[i].u.value;
    if (!p->inner_capacity)
        js_free(ctx, p->prop);
    p->prop = (JSProperty *)(p + 1);
    p->inner_capacity = 1;
    p->shape = js_dup_shape(ctx->array_shape);
    js_free_shape(ctx->rt, sh);
    p->fast_array = true;
    p->u.array.u.values = values;
    p->u.array.u1.size = count;
    set_count_and_length(p, count);
}
