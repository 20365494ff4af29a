/* Asks about properties without running code. quickjs.c includes this file. */

static force_inline JSObject *class_prototype(JSContext *ctx, JSClassID class_id)
{
    return JS_VALUE_GET_OBJ(ctx->class_proto[class_id]);
}

static force_inline bool has_key(JSObject *p, JSAtom name)
{
    inline_call return find_own_property1(p, name);
}

/* The value of an own property that is plain data, or NULL. */
static force_inline JSValue *own_data(JSObject *p, JSAtom name)
{
    JSProperty *slot;
    JSShapeProperty *key;

    inline_call key = find_own_property(&slot, p, name);
    return key && !(key->flags & JS_PROP_TMASK) ? &slot->u.value : NULL;
}

static force_inline bool is_built_in(JSValueConst value, void *code, int magic)
{
    JSObject *function = JS_VALUE_GET_OBJ(value);

    return JS_IsObject(value) && function->class_id == JS_CLASS_C_FUNCTION &&
           (void *)function->u.cfunc.c_function.generic == code && function->u.cfunc.magic == magic;
}

/* Whether a built-in prototype still has the method with this code. One that is still lazy has never been changed. */
static force_inline bool has_built_in(JSObject *p, JSAtom name, void *code, int magic)
{
    JSProperty *slot;
    JSShapeProperty *key;

    inline_call key = find_own_property(&slot, p, name);
    if (unlikely(!key || (key->flags & JS_PROP_TMASK)))
        return key && (key->flags & JS_PROP_TMASK) == JS_PROP_AUTOINIT;
    return is_built_in(slot->u.value, code, magic);
}

/* Whether reading this name, which is no index, is sure to find nothing and to run no code. */
static force_inline bool lacks_property(JSObject *p, JSAtom name)
{
    for (; p; p = p->shape->proto) {
        if ((p->is_exotic && p->class_id != JS_CLASS_ARRAY) || has_key(p, name))
            return false;
    }
    return true;
}

/* The result of instanceof, or -1 if finding it may run code or throw. */
int JS_IsPlainInstance(JSContext *ctx, JSValueConst value, JSValueConst constructor)
{
    JSObject *p = JS_VALUE_GET_OBJ(constructor), *functions = JS_VALUE_GET_OBJ(ctx->function_proto);
    JSValue *prototype;

    if (!JS_IsObject(constructor) || p->class_id != JS_CLASS_BYTECODE_FUNCTION)
        return -1;
    prototype = own_data(p, JS_ATOM_prototype);
    if (!prototype || !JS_IsObject(*prototype))
        return -1;
    /* Function.prototype's own method cannot be changed. */
    for (; p != functions; p = p->shape->proto) {
        if (!p || p->is_exotic || has_key(p, JS_ATOM_Symbol_hasInstance))
            return -1;
    }
    for (p = JS_IsObject(value) ? JS_VALUE_GET_OBJ(value) : NULL; p; p = p->shape->proto) {
        if (p->class_id == JS_CLASS_PROXY)
            return -1;
        if (p->shape->proto == JS_VALUE_GET_OBJ(*prototype))
            return true;
    }
    return false;
}
