/* Finds out where a policy is, and what it tried to call. quickjs.c includes this file. */

/* The name of the variable or property that the instruction at code reads. */
static JSAtom name_read_by(JSFunctionBytecode *b, const uint8_t *code)
{
    int op = code[0];

    switch (short_opcode_info(op).fmt) {
    case OP_FMT_atom:
        return op == OP_get_var || op == OP_get_field2 || op == OP_get_field ? get_u32(code + 1) : JS_ATOM_NULL;
    case OP_FMT_loc:
        return b->vardefs[b->arg_count + get_u16(code + 1)].var_name;
    case OP_FMT_loc8:
        return b->vardefs[b->arg_count + code[1]].var_name;
    case OP_FMT_none_loc:
        return b->vardefs[b->arg_count + (op == OP_get_loc0_loc1 ? 0 : (op - OP_get_loc0) % 4)].var_name;
    case OP_FMT_arg:
        return b->vardefs[get_u16(code + 1)].var_name;
    case OP_FMT_none_arg:
        return b->vardefs[(op - OP_get_arg0) % 4].var_name;
    case OP_FMT_var_ref:
        return b->closure_var[get_u16(code + 1)].var_name;
    case OP_FMT_none_var_ref:
        return b->closure_var[(op - OP_get_var_ref0) % 4].var_name;
    default:
        return JS_ATOM_NULL;
    }
}

/* The instruction that read the callee is a little before the call, and has the same place. */
static JSAtom name_of_callee(JSContext *ctx, JSFunctionBytecode *b, int call_pc)
{
    enum { MAX_DISTANCE = 512 };
    const uint8_t *code = js_unmarked_code(b);
    int call_col, call_line = find_line_num(ctx, b, call_pc, &call_col);

    for (int pc = 0; pc < call_pc; pc += short_opcode_info(code[pc]).size) {
        int col;
        JSAtom name = call_pc - pc > MAX_DISTANCE ? JS_ATOM_NULL : name_read_by(b, code + pc);
        if (name != JS_ATOM_NULL && find_line_num(ctx, b, pc, &col) == call_line && col == call_col)
            return name;
    }
    return JS_ATOM_NULL;
}

/* For the call at which the innermost function stands. */
void js_throw_not_callable(JSContext *ctx)
{
    JSStackFrame *sf = ctx->rt->current_stack_frame;
    JSFunctionBytecode *b = JS_GetFunctionBytecode(sf->cur_func);
    JSAtom name = name_of_callee(ctx, b, js_frame_place(sf, b));

    if (name == JS_ATOM_NULL)
        JS_ThrowTypeErrorNotAFunction(ctx);
    else
        JS_ThrowTypeErrorAtom(ctx, "%s is not a function", name);
}

/* The stack of the last throw, also of a value that is no Error. It is undefined until the next. */
JSValue JS_TakeBacktrace(JSContext *ctx)
{
    JSValue stack = ctx->error_back_trace;

    ctx->error_back_trace = JS_UNDEFINED;
    return stack;
}

/* The embedder's stack module repeats this. */
typedef struct JSRunningFunction {
    JSFunctionBytecode *code;
    JSString *name;
    int line, col;
} JSRunningFunction;

/* Lists the running functions of the script once each, the innermost first. It may be called at any
   moment, so it allocates nothing and changes nothing. */
int JS_ListRunning(JSContext *ctx, JSRunningFunction *found, int room, bool at_their_starts)
{
    int count = 0;

    for (JSStackFrame *sf = ctx->rt->current_stack_frame; sf && count < room; sf = sf->prev_frame) {
        JSFunctionBytecode *b = JS_GetFunctionBytecode(sf->cur_func);
        JSRunningFunction *f = &found[count];
        JSShapeProperty *shape_property;
        JSProperty *property;
        int known = 0;

        while (known < count && found[known].code != b)
            known++;
        if (!b || known < count)
            continue;
        *f = (JSRunningFunction){ b, NULL, b->line_num, b->col_num };
        shape_property = find_own_property(&property, JS_VALUE_GET_OBJ(sf->cur_func), JS_ATOM_name);
        if (shape_property && !(shape_property->flags & JS_PROP_TMASK) &&
            JS_VALUE_GET_TAG(property->u.value) == JS_TAG_STRING)
            f->name = JS_VALUE_GET_STRING(property->u.value);
        if (!at_their_starts && js_frame_place(sf, b) >= 0)
            f->line = find_line_num(ctx, b, js_frame_place(sf, b), &f->col);
        count++;
    }
    return count;
}
