/* The cases of built-ins that allocate nothing, which compiled code runs without a call. quickjs.c includes this file. */

/* Whether it is an array in its quick form, with no property but its length. It may be closed to new elements. */
static force_inline bool is_usual_array(JSContext *ctx, JSObject *p)
{
    return p->shape == ctx->array_shape && p->class_id == JS_CLASS_ARRAY && p->fast_array;
}

/* Whether it is such an array, and has no holes at its end. */
static force_inline bool has_plain_length(JSContext *ctx, JSObject *p)
{
    return is_usual_array(ctx, p) && p->prop[0].u.value == js_int32(p->u.array.count);
}

static force_inline bool has_room_at_end(JSContext *ctx, JSObject *p)
{
    return is_usual_array(ctx, p) && p->extensible && ctx->std_array_prototype &&
           p->u.array.count < p->u.array.u1.size;
}

/* Gives the new length, or 0 if it has done nothing. */
int JS_PushInPlace(JSContext *ctx, JSObject *p, JSValueConst value)
{
    if (!has_plain_length(ctx, p) || !has_room_at_end(ctx, p))
        return 0;
    p->u.array.u.values[p->u.array.count++] = js_dup(value);
    p->prop[0].u.value = js_int32(p->u.array.count);
    return p->u.array.count;
}

/* Gives JS_UNINITIALIZED if it has done nothing. */
JSValue JS_PopInPlace(JSContext *ctx, JSObject *p)
{
    if (!has_plain_length(ctx, p) || p->u.array.count == 0)
        return JS_UNINITIALIZED;
    p->prop[0].u.value = js_int32(--p->u.array.count);
    return p->u.array.u.values[p->u.array.count];
}
