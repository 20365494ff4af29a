/* Keeps arrays in their quick form. quickjs.c includes this file.
   QuickJS turns an array into a table of properties for good, once an element is deleted or set past its end. */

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
