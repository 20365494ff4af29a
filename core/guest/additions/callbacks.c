/* Calls one function of the script many times, in one frame. quickjs.c includes this file.

   It does what JS_CallInternal does, but only once what is the same for each call. */

/* Whether it is a function of the script, for whose frame the stack has room. */
static force_inline bool can_call_back(JSContext *ctx, JSValueConst value)
{
    JSObject *function = JS_VALUE_GET_OBJ(value);

    return JS_IsObject(value) && function->class_id == JS_CLASS_BYTECODE_FUNCTION &&
           js_get_stack_pointer() >= call_limit(ctx->rt) + call_bytes(function->u.func.function_bytecode);
}

static force_inline JSCall *prepare_callback(JSContext *ctx, JSCall *call, JSValueConst function,
                                             JSValueConst receiver, int argc, JSValueConst *argv)
{
    call->frame.prev_frame = ctx->rt->current_stack_frame;
    call->frame.cur_func = function;
    call->frame.is_constructor = false;
    call->activation.this_obj = receiver;
    call->activation.new_target = JS_UNDEFINED;
    call->activation.argv = argv;
    call->activation.argc = argc;
    return call;
}

/* The frame lasts until the C function returns. It must be the last thing on the stack whenever it is called,
   since compiled code puts its own calls right after it. Each call takes its arguments from the array args. */
#define NEW_CALLBACK(ctx, function, receiver, args) \
    prepare_callback(ctx, alloca(call_bytes(JS_VALUE_GET_OBJ(function)->u.func.function_bytecode)), function, \
                     receiver, countof(args), args)

/* Compiled code moves the stack pointer, and leaves it to its caller to put that back. */
static force_inline JSValue run_compiled_callback(JSCall *call, JSFunctionBytecode *b)
{
    JSValue result = js_run_compiled(call, b->notes.compiled_index);

    __asm__ volatile(".globaltype __stack_pointer, i32\n local.get %0\n global.set __stack_pointer" : : "r"(call));
    return result;
}

/* Like JS_CallInternal, it must keep no variable in linear memory. */
static no_inline JSValue call_back_slowly(JSContext *ctx, JSCall *call, JSFunctionBytecode *b)
{
    JSActivation *a = &call->activation;

    if (b->notes.round != js_round)
        js_visit_function(b);
    ctx->rt->current_stack_frame = &call->frame;
    for (int i = 0; i < b->arg_count; i++)
        call->slots[i] = i < a->argc ? a->argv[i] : JS_UNDEFINED;
    if (b->notes.compiled_number != 0)
        return run_compiled_callback(call, b);
    for (int i = 0; i < b->arg_count + b->var_count; i++)
        call->slots[i] = i < b->arg_count ? js_dup(call->slots[i]) : JS_UNDEFINED;
    JS_CompleteCall(call, 0, 0);
    for (int i = 0; i < b->var_ref_count; i++)
        call->frame.var_refs[i] = NULL;
    return JS_FinishCall(ctx, call, false);
}

/* The count of arguments is a constant of at least 2. */
static force_inline JSValue call_back(JSContext *ctx, JSCall *call, int argc, JSValueConst *argv)
{
    JSFunctionBytecode *b = JS_VALUE_GET_OBJ(call->frame.cur_func)->u.func.function_bytecode;

    call->frame.cur_pc = NULL;
    if (unlikely(b->notes.round != js_round || b->notes.compiled_number == 0 || b->arg_count > argc))
        return call_back_slowly(ctx, call, b);
    ctx->rt->current_stack_frame = &call->frame;
    if (b->arg_count > 0)
        call->slots[0] = argv[0];
    if (b->arg_count > 1)
        call->slots[1] = argv[1];
    for (int i = 2; i < argc && i < b->arg_count; i++)
        call->slots[i] = argv[i];
    return run_compiled_callback(call, b);
}
