/* The frequent instructions that are mostly one call of the runtime. quickjs.c includes this file.

   Entering js_step costs as much as they do. The interpreter and compiled code both come here instead, so that
   both use the same amount of stack.

   Each takes the end of the operands, and the instruction's own operand. It puts its results in the place of the
   operands that it takes, and says whether it threw. Those operands are gone then too. */

#define OPERATION(name) \
    __attribute__((export_name(#name))) no_inline bool name(JSValue *sp, uint32_t operand)

JSContext *js_context(void); /* the embedder's */

static force_inline bool finish(JSValue *slot, JSValue result)
{
    *slot = result;
    if (JS_IsException(result))
        return true;
    js_heap_settle_if_due();
    return false;
}

static force_inline bool finish_without_result(int status)
{
    if (status >= 0)
        js_heap_settle_if_due();
    return status < 0;
}

/* Compiled code calls a getter directly, so this must keep no variable in linear memory. */
static force_inline JSValue read_property(JSContext *ctx, JSValueConst object, JSAtom atom)
{
    JSShapeProperty *key = NULL;
    JSProperty *slot;
    JSValue getter, result;

    if (JS_IsObject(object))
        find_holder(JS_VALUE_GET_OBJ(object), atom, &key, &slot);
    if (key && !(key->flags & JS_PROP_TMASK))
        return js_dup(slot->u.value);
    if (!key || (key->flags & JS_PROP_TMASK) != JS_PROP_GETSET || !slot->u.getset.getter)
        return JS_GetPropertyInternal(ctx, object, atom, object, false);
    getter = js_dup(object_value(slot->u.getset.getter));
    result = JS_CallInternal(ctx, getter, object, JS_UNDEFINED, 0, NULL, 0);
    release(ctx, getter);
    return result;
}

OPERATION(get_field_throws)
{
    JSValue object = sp[-1], result = read_property(js_context(), object, operand);

    release(js_context(), object);
    return finish(&sp[-1], result);
}

OPERATION(get_method_throws)
{
    return finish(sp, read_property(js_context(), sp[-1], operand));
}

OPERATION(get_element_throws)
{
    JSValue result = JS_GetPropertyValue(js_context(), sp[-2], sp[-1]);

    release(js_context(), sp[-2]);
    return finish(&sp[-2], result);
}

/* The operand says whether the function is strict. */
OPERATION(put_element_throws)
{
    JSContext *ctx = js_context();
    JSObject *p = JS_VALUE_GET_OBJ(sp[-3]);
    int status = 0;

    if (JS_IsObject(sp[-3]) && has_room_at_end(ctx, p) && narrowed(sp[-2]) == js_int32(p->u.array.count)) {
        p->u.array.u.values[p->u.array.count++] = sp[-1];
        if (p->prop[0].u.value < js_int32(p->u.array.count))
            p->prop[0].u.value = js_int32(p->u.array.count);
    } else {
        ctx->rt->current_stack_frame->is_strict_mode = operand;
        status = JS_SetPropertyValue(ctx, sp[-3], sp[-2], sp[-1], JS_PROP_THROW_STRICT);
    }
    release(ctx, sp[-3]);
    return finish_without_result(status);
}

OPERATION(get_private_throws)
{
    JSValue result = JS_GetPrivateField(js_context(), sp[-2], sp[-1]);

    release(js_context(), sp[-1]);
    release(js_context(), sp[-2]);
    return finish(&sp[-2], result);
}

OPERATION(put_private_throws)
{
    int status = JS_SetPrivateField(js_context(), sp[-3], sp[-1], sp[-2]);

    release(js_context(), sp[-3]);
    release(js_context(), sp[-1]);
    return finish_without_result(status);
}

OPERATION(add_throws)
{
    if (JS_IsString(sp[-2]) && (JS_IsString(sp[-1]) || JS_IsNumber(sp[-1])))
        return finish(&sp[-2], JS_ConcatString(js_context(), sp[-2], sp[-1]));
    return finish_without_result(js_add_slow(js_context(), sp));
}

/* The operand is the number of elements. */
OPERATION(new_array_throws)
{
    inline_call return finish(sp - operand, JS_NewArrayFrom(js_context(), operand, sp - operand));
}

OPERATION(instanceof_throws)
{
    int status = js_operator_instanceof(js_context(), sp);

    if (status < 0) {
        release(js_context(), sp[-2]);
        release(js_context(), sp[-1]);
    }
    return finish_without_result(status);
}

OPERATION(typeof_throws)
{
    JSAtom name = js_operator_typeof(js_context(), sp[-1]);

    release(js_context(), sp[-1]);
    return finish(&sp[-1], JS_AtomToString(js_context(), name));
}

/* The operand is the number of operands on top of the iterator's three. */
OPERATION(next_value_throws)
{
    return finish_without_result(js_for_of_next(js_context(), sp, -3 - (int)operand));
}
