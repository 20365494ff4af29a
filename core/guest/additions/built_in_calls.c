/* Calls built-ins. quickjs.c includes this file. */

#define MAX_PADDED_ARGUMENTS 4

/* Does the usual kinds of built-in itself. */
JSValue js_call_c_function(JSContext *ctx, JSValueConst func_obj, JSValueConst this_obj, int argc,
                           JSValueConst *argv, int flags)
{
    JSRuntime *rt = ctx->rt;
    JSObject *p = JS_VALUE_GET_OBJ(func_obj);
    JSValue padded[MAX_PADDED_ARGUMENTS], result;
    JSStackFrame frame;

    if (unlikely(p->u.cfunc.cproto > JS_CFUNC_generic_magic || p->u.cfunc.length > MAX_PADDED_ARGUMENTS ||
                 (uintptr_t)&frame < rt->stack_limit))
        return call_any_c_function(ctx, func_obj, this_obj, argc, argv, flags);
    if (argc < p->u.cfunc.length) {
        padded[0] = argc > 0 ? argv[0] : JS_UNDEFINED;
        padded[1] = argc > 1 ? argv[1] : JS_UNDEFINED;
        padded[2] = argc > 2 ? argv[2] : JS_UNDEFINED;
        padded[3] = JS_UNDEFINED;
        argv = padded;
    }
    frame.prev_frame = rt->current_stack_frame;
    frame.cur_func = func_obj;
    frame.is_strict_mode = false;
    frame.is_constructor = (flags & JS_CALL_FLAG_CONSTRUCTOR) != 0;
    rt->current_stack_frame = &frame;
    if (p->u.cfunc.cproto == JS_CFUNC_generic)
        result = p->u.cfunc.c_function.generic(ctx, this_obj, argc, argv);
    else
        result = p->u.cfunc.c_function.generic_magic(ctx, this_obj, argc, argv, p->u.cfunc.magic);
    js_heap_settle_if_due();
    rt->current_stack_frame = frame.prev_frame;
    return result;
}
