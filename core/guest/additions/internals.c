/* Lets the engine's Rust make and read QuickJS's private types. quickjs.c includes this file. */

void JS_FreeShape(JSContext *ctx, JSShape *sh)
{
    js_free_shape(ctx->rt, sh);
}

/* Takes ownership of one value per property of the shape. */
JSValue JS_NewObjectOfShape(JSContext *ctx, JSShape *sh, JSValue *values)
{
    _Static_assert(sizeof(JSProperty) == sizeof(JSValue), "values are properties");
    return new_object_of_shape(ctx, sh, values);
}

/* A string whose units the caller fills in. */
JSString *JS_NewBlankString(JSRuntime *rt, int len, bool is_wide)
{
    return js_alloc_string_rt(rt, len, is_wide);
}

/* Gives up the room left in the arenas so far. Their pages are the image's,
   which every instance shares until it writes to them. */
void JS_SealArenas(JSRuntime *rt)
{
    struct list_head *el, *next;

    for (int i = 0; i < JS_ARENA_BLOCK_SIZE_COUNT; i++) {
        list_for_each_safe(el, next, &rt->arena_state.arena_list[i]) {
            JSArena *ar = list_entry(el, JSArena, link);
            ar->n_blocks = ar->n_used_blocks;
            ar->first_free_block = JS_ARENA_FREE_NIL;
            init_list_head(&ar->link);
        }
        init_list_head(&rt->arena_state.arena_list[i]);
        init_list_head(&rt->arena_state.free_arena_list[i]);
    }
}

/* Finds globals declared with let and const too. */
JSValue JS_GetGlobalBinding(JSContext *ctx, JSAtom name)
{
    return JS_GetGlobalVar(ctx, name, false);
}

/* The Latin-1 or UTF-16 units of a string that is not a rope. */
const void *JS_GetStringUnits(JSString *p)
{
    return strv(p);
}

/* What the embedder's interpreter reads from the context. */
typedef struct JSRealm {
    JSRuntime *rt;
    JSObject *lexical_globals, *global_object;
    JSAtomStruct ***atoms;
    JSString **ascii_strings;
    JSStackFrame **current_frame;
    uintptr_t call_limit;
    JSAtom length_atom;
} JSRealm;

JSRealm JS_GetRealm(JSContext *ctx)
{
    return (JSRealm){ ctx->rt, JS_VALUE_GET_OBJ(ctx->global_var_obj), JS_VALUE_GET_OBJ(ctx->global_obj),
                      &ctx->rt->atom_array, ascii_strings, &ctx->rt->current_stack_frame,
                      call_limit(ctx->rt), JS_ATOM_length };
}

/* The embedder's internals module repeats these. */
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == offset, #field)
AT(JSObject, class_id, 10);
AT(JSObject, shape, 12);
AT(JSObject, prop, 16);
AT(JSObject, u.array.u1, 24);
AT(JSObject, u.array.u, 28);
AT(JSObject, u.array.count, 32);
AT(JSObject, u.cfunc.c_function, 28);
AT(JSObject, u.cfunc.cproto, 33);
AT(JSShape, prop_hash_mask, 16);
AT(JSShape, prop_count, 24);
AT(JSShape, proto, 36);
AT(JSShape, signature, 40);
AT(JSShape, hash_table, 48);
AT(JSObject, u.func.function_bytecode, 24);
AT(JSObject, u.func.var_refs, 28);
AT(JSObject, u.func.home_object, 32);
AT(JSFunctionBytecode, notes, 8);
AT(JSFunctionBytecode, byte_code_buf, 28);
AT(JSFunctionBytecode, arg_count, 48);
AT(JSStackFrame, cur_func, 8);
AT(JSActivation, this_obj, 32);
AT(JSFunctionBytecode, cpool, 68);
AT(JSVarRef, pvalue, 12);
AT(JSMallocBlockHeader, ref_count, sizeof(JSMallocBlockHeader) - 4);
AT(JSActivation, sf, 24);
AT(JSActivation, ret_val, 40);
AT(JSStackFrame, cur_pc, 28);
AT(JSTypedArray, buffer, 12);
AT(JSArrayBuffer, immutable, 9);
AT(JSActivation, new_target, 48);
AT(JSStackFrame, is_strict_mode, 36);
AT(JSStackFrame, is_constructor, 37);
AT(JSCall, activation, 48);
AT(JSCall, slots, 112);
_Static_assert(sizeof(JSString) == 16, "");
_Static_assert(JS_FLOAT64_TAG_ADDEND == 0x7ff8000a, "");
