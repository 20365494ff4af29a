/* Calls functions. quickjs.c includes this file.

   The stack must overflow at one depth, whether or not code is compiled. So a call takes exactly one JSCall and
   its slots from the stack in linear memory: nothing between two calls may keep a variable there. */

/* The slots follow: the arguments, the variables, the operands, and the references to captured variables. */
typedef struct JSCall {
    JSStackFrame frame;
    JSActivation activation;
    JSValue slots[];
} JSCall;

/* Functions of the script overflow this much before built-ins do. Compiled code runs some built-ins in place,
   so those must never be the ones that overflow. */
#define BUILT_IN_STACK_BYTES 4096

/* These are the embedder's. */
JSStep js_run(JSActivation *a);
void js_visit_function(JSFunctionBytecode *b);
JSValue js_run_compiled(JSCall *call, uint32_t index);
extern uint32_t js_round;

static uint16_t last_function_number;

static void js_number_function(JSFunctionBytecode *b)
{
    b->notes = (JSCompilerNotes){ 0 };
    if (last_function_number < UINT16_MAX)
        b->notes.number = ++last_function_number;
}

/* The script has been read. Any later function or name may differ between its instances. */
void JS_EndScript(JSRuntime *rt)
{
    JSAtom last = rt->atom_size - 1;

    while (atom_is_free(rt->atom_array[last]))
        last--;
    first_late_atom = last + 1;
    last_function_number = UINT16_MAX;
}

static uint8_t *js_unmarked_code(JSFunctionBytecode *b)
{
    return b->notes.unmarked_code ? b->notes.unmarked_code : b->byte_code_buf;
}

/* An offset within the instruction that is running. Compiled code holds no addresses, and so notes an offset. */
static int js_frame_place(JSStackFrame *sf, JSFunctionBytecode *b)
{
    return (sf->cur_pc < b->byte_code_buf ? (intptr_t)sf->cur_pc : sf->cur_pc - b->byte_code_buf) - 1;
}

static size_t call_bytes(JSFunctionBytecode *b)
{
    size_t slots = b->arg_count + b->var_count + b->stack_size;

    return (sizeof(JSCall) + slots * sizeof(JSValue) + b->var_ref_count * sizeof(JSVarRef *) + 15) & ~15;
}

static uintptr_t call_limit(JSRuntime *rt)
{
    return rt->stack_limit + BUILT_IN_STACK_BYTES;
}

/* Fills in what compiled code does not need, but QuickJS does. The call then stands at offset, with depth operands. */
__attribute__((always_inline)) void JS_CompleteCall(JSCall *call, uint32_t offset, uint32_t depth)
{
    JSStackFrame *sf = &call->frame;
    JSActivation *a = &call->activation;
    JSObject *function = JS_VALUE_GET_OBJ(sf->cur_func);
    JSFunctionBytecode *b = function->u.func.function_bytecode;

    a->arg_buf = sf->arg_buf = call->slots;
    a->var_buf = sf->var_buf = call->slots + b->arg_count;
    a->var_refs = function->u.func.var_refs;
    a->cpool = b->cpool;
    a->sf = sf;
    a->pc = b->byte_code_buf + offset;
    a->sp = a->var_buf + b->var_count + depth;
    if (!sf->is_constructor)
        a->new_target = JS_UNDEFINED;
    sf->var_refs = (JSVarRef **)(a->var_buf + b->var_count + b->stack_size);
    sf->var_ref_count = b->var_ref_count;
    sf->is_strict_mode = b->is_strict_mode;
    sf->cur_gc_obj = NULL;
}

/* Drops operands until one of them catches the exception, and says whether one did. */
static no_inline bool catch_exception(JSContext *ctx, JSActivation *a)
{
    JSRuntime *rt = ctx->rt;
    JSFunctionBytecode *b = JS_GetFunctionBytecode(a->sf->cur_func);

    if (needs_backtrace(rt->current_exception) || JS_IsUndefined(ctx->error_back_trace)) {
        a->sf->cur_pc = a->pc;
        build_backtrace(ctx, rt->current_exception, JS_UNDEFINED, NULL, 0, 0, 0);
    }
    while (a->sp > a->var_buf + b->var_count) {
        JSValue operand = *--a->sp;

        JS_FreeValue(ctx, operand);
        if (JS_VALUE_GET_TAG(operand) != JS_TAG_CATCH_OFFSET)
            continue;
        if (JS_VALUE_GET_INT(operand) != 0) {
            *a->sp++ = JS_GetException(ctx);
            set_value(ctx, &ctx->error_back_trace, JS_UNDEFINED);
            a->pc = b->byte_code_buf + JS_VALUE_GET_INT(operand);
            return true;
        }
        /* It marks an iterator and its next method. */
        JS_FreeValue(ctx, *--a->sp);
        close_iteration(ctx, a->sp[-1], a->sp[0], true);
    }
    a->ret_val = JS_EXCEPTION;
    return false;
}

static force_inline void run_until_done(JSContext *ctx, JSActivation *a, bool is_throwing)
{
    while (!is_throwing || catch_exception(ctx, a)) {
        if (js_run(a) != JS_STEP_EXCEPTION)
            return;
        is_throwing = true;
    }
}

void JS_CloseCaptured(JSRuntime *rt, JSCall *call)
{
    close_var_refs(rt, &call->frame);
}

/* Interprets the rest of a complete call, whose slots each hold a reference. */
__attribute__((always_inline)) JSValue JS_FinishCall(JSContext *ctx, JSCall *call, bool is_throwing)
{
    JSActivation *a = &call->activation;

    run_until_done(ctx, a, is_throwing);
    if (unlikely(call->frame.var_ref_count != 0))
        close_var_refs(ctx->rt, &call->frame);
    for (JSValue *slot = call->slots; slot < a->sp; slot++)
        JS_FreeValue(ctx, *slot);
    ctx->rt->current_stack_frame = call->frame.prev_frame;
    return a->ret_val;
}

/* A generator's frame is on the heap, and its owner frees the slots. */
static no_inline JSValue resume_generator(JSContext *ctx, JSAsyncFunctionState *s, JSValueConst this_obj,
                                          int argc, JSValueConst *argv)
{
    JSStackFrame *sf = &s->frame;
    JSObject *function = JS_VALUE_GET_OBJ(sf->cur_func);
    JSActivation a = {
        .pc = sf->cur_pc, .sp = sf->cur_sp, .var_buf = sf->var_buf, .arg_buf = sf->arg_buf,
        .var_refs = function->u.func.var_refs, .cpool = function->u.func.function_bytecode->cpool,
        .sf = sf, .argv = argv, .argc = argc, .this_obj = this_obj, .new_target = JS_UNDEFINED,
    };

    sf->cur_sp = NULL;
    sf->prev_frame = ctx->rt->current_stack_frame;
    ctx->rt->current_stack_frame = sf;
    run_until_done(ctx, &a, s->throw_flag);
    sf->cur_pc = a.pc;
    sf->cur_sp = a.sp;
    ctx->rt->current_stack_frame = sf->prev_frame;
    return a.ret_val;
}

static no_inline JSValue throw_overflow(JSContext *ctx)
{
    return JS_ThrowStackOverflow(ctx);
}

static no_inline JSValue throw_not_a_function(JSContext *ctx)
{
    return JS_ThrowTypeErrorNotAFunction(ctx);
}

static no_inline JSValue interpret(JSContext *ctx, JSCall *call, JSFunctionBytecode *b, int argc, JSValueConst *argv)
{
    int i;

    for (i = 0; i < min_int(argc, b->arg_count); i++)
        call->slots[i] = js_dup(argv[i]);
    for (; i < b->arg_count + b->var_count; i++)
        call->slots[i] = JS_UNDEFINED;
    JS_CompleteCall(call, 0, 0);
    for (i = 0; i < b->var_ref_count; i++)
        call->frame.var_refs[i] = NULL;
    return JS_FinishCall(ctx, call, false);
}

/* It only borrows what it is given, so the caller must keep all of that alive. */
no_inline JSValue JS_CallInternal(JSContext *ctx, JSValueConst func_obj, JSValueConst this_obj,
                                  JSValueConst new_target, int argc, JSValueConst *argv, int flags)
{
    JSRuntime *rt = ctx->rt;
    JSObject *function = JS_VALUE_GET_OBJ(func_obj);
    JSFunctionBytecode *b;
    JSCall *call;

    if (unlikely(!JS_IsObject(func_obj))) {
        if (flags & JS_CALL_FLAG_GENERATOR)
            return resume_generator(ctx, JS_VALUE_GET_PTR(func_obj), this_obj, argc, argv);
        return throw_not_a_function(ctx);
    }
    if (function->class_id != JS_CLASS_BYTECODE_FUNCTION) {
        JSClassCall *call_of_class = rt->class_array[function->class_id].call;
        return call_of_class ? call_of_class(ctx, func_obj, this_obj, argc, argv, flags) : throw_not_a_function(ctx);
    }
    b = function->u.func.function_bytecode;
    if (unlikely(js_get_stack_pointer() < call_limit(rt) + call_bytes(b)))
        return throw_overflow(ctx);
    if (unlikely(b->notes.round != js_round))
        js_visit_function(b);

    call = alloca(call_bytes(b));
    call->frame.prev_frame = rt->current_stack_frame;
    call->frame.cur_func = func_obj;
    call->frame.cur_pc = NULL;
    call->frame.is_constructor = (flags & JS_CALL_FLAG_CONSTRUCTOR) != 0;
    call->activation.this_obj = this_obj;
    call->activation.new_target = new_target;
    call->activation.argv = argv;
    call->activation.argc = argc;
    rt->current_stack_frame = &call->frame;
    if (b->notes.compiled_number != 0) {
        for (int i = 0; i < b->arg_count; i++)
            call->slots[i] = i < argc ? argv[i] : JS_UNDEFINED;
        return js_run_compiled(call, b->notes.compiled_index);
    }
    return interpret(ctx, call, b, argc, argv);
}

JSValue JS_Construct(JSContext *ctx, JSValueConst func_obj, JSValueConst new_target, int argc, JSValueConst *argv)
{
    if (func_obj == ctx->array_ctor && new_target == func_obj && argc == 1 && is_natural_int(argv[0])) {
        JSValue array = new_array_of_length(ctx, JS_VALUE_GET_INT(argv[0]));

        js_heap_settle_if_due();
        return array;
    }
    return JS_CallConstructorInternal(ctx, func_obj, new_target, argc, argv, 0);
}

/* The object that a base class's constructor starts with. */
JSValue JS_NewThis(JSContext *ctx, JSValueConst new_target)
{
    return js_create_from_ctor(ctx, new_target, JS_CLASS_OBJECT);
}

/* The embedder's function module repeats this. */
typedef struct JSFunctionShape {
    uint32_t call_bytes;
    uint16_t arg_count, var_count, stack_size, var_ref_count;
    bool is_strict, is_derived_constructor;
} JSFunctionShape;

JSFunctionShape JS_GetFunctionShape(JSFunctionBytecode *b)
{
    return (JSFunctionShape){ call_bytes(b), b->arg_count, b->var_count, b->stack_size, b->var_ref_count,
                              b->is_strict_mode, b->is_derived_class_constructor };
}

/* The arguments count first. */
bool JS_IsCaptured(JSFunctionBytecode *b, uint32_t variable)
{
    return b->vardefs[variable].is_captured;
}
