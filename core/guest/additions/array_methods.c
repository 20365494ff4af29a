/* The common cases of the methods of arrays. quickjs.c includes this file, and does all other cases.

   A callback may change the array in any way, so each element is looked for afresh. */

/* Whether map, slice and the like would make a plain array from this one, without running code. */
static force_inline bool has_plain_species(JSContext *ctx, JSValueConst array)
{
    JSValue *constructor;
    JSShapeProperty *key;
    JSProperty *species;

    if (!is_plain_array(ctx, array))
        return false;
    constructor = own_data(ctx->array_shape->proto, JS_ATOM_constructor);
    if (!constructor || *constructor != ctx->array_ctor)
        return false;
    inline_call key = find_own_property(&species, JS_VALUE_GET_OBJ(ctx->array_ctor), JS_ATOM_Symbol_species);
    return key && (key->flags & JS_PROP_TMASK) == JS_PROP_GETSET && species->u.getset.getter &&
           is_built_in(object_value(species->u.getset.getter), js_get_this, 0);
}

/* Takes over the value. */
static force_inline bool is_truthy(JSContext *ctx, JSValue value)
{
    return likely(JS_VALUE_GET_TAG(value) == JS_TAG_BOOL) ? JS_VALUE_GET_INT(value) : JS_ToBoolFree(ctx, value);
}

static no_inline JSValue look_for_element(JSContext *ctx, JSObject *array, uint32_t index)
{
    JSValue element;

    return JS_TryGetPropertyInt64(ctx, object_value(array), index, &element) ? element : JS_UNINITIALIZED;
}

/* Gives a reference, an exception, or JS_UNINITIALIZED for a hole. */
static force_inline JSValue element_at(JSContext *ctx, JSObject *array, uint32_t index)
{
    return likely(index < array->u.array.count) ? js_dup(array->u.array.u.values[index])
                                                : look_for_element(ctx, array, index);
}

/* The method is a constant, so that each gets a loop of its own. */
static force_inline JSValue visit_elements(JSContext *ctx, JSObject *array, JSCall *call, JSValue *args, int method)
{
    uint32_t length = array->u.array.count, kept = 0;
    JSValue result = method == special_map ? new_array_of_length(ctx, length)
                   : method == special_filter ? object_value(new_array(ctx, min_uint32(length, 8)))
                   : method == special_forEach ? JS_UNDEFINED : js_bool(method == special_every);

    for (uint32_t i = 0; i < length; i++) {
        JSValue element = element_at(ctx, array, i), answer;

        if (unlikely(JS_IsUninitialized(element)))
            continue;
        if (unlikely(JS_IsException(element)))
            goto fail;
        args[0] = element;
        args[1] = js_int32(i);
        answer = call_back(ctx, call, 3, args);
        if (unlikely(JS_IsException(answer))) {
            JS_FreeValue(ctx, element);
            goto fail;
        }
        if (method == special_filter && is_truthy(ctx, answer)) {
            define_next_element(ctx, result, kept++, element);
            continue;
        }
        release(ctx, element);
        if (method == special_map) {
            if (unlikely(!define_next_element(ctx, result, i, answer)))
                JS_DefinePropertyValueInt64(ctx, result, i, answer, JS_PROP_C_W_E);
        } else if (method == special_forEach) {
            release(ctx, answer);
        } else if (method != special_filter && is_truthy(ctx, answer) == (method == special_some)) {
            return js_bool(method == special_some);
        }
    }
    return result;
fail:
    JS_FreeValue(ctx, result);
    return JS_EXCEPTION;
}

static JSValue js_array_every(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int method)
{
    JSObject *array = dense_array(this_val);
    JSValue args[3];
    JSCall *call;

    if (!array || (method & special_TA) || !can_call_back(ctx, argv[0]) ||
        ((method == special_map || method == special_filter) && !has_plain_species(ctx, this_val)))
        return generic_array_every(ctx, this_val, argc, argv, method);
    call = NEW_CALLBACK(ctx, argv[0], argc > 1 ? argv[1] : JS_UNDEFINED, args);
    args[2] = this_val;
    if (method == special_map)
        return visit_elements(ctx, array, call, args, special_map);
    if (method == special_filter)
        return visit_elements(ctx, array, call, args, special_filter);
    if (method == special_forEach)
        return visit_elements(ctx, array, call, args, special_forEach);
    if (method == special_some)
        return visit_elements(ctx, array, call, args, special_some);
    return visit_elements(ctx, array, call, args, special_every);
}

static JSValue js_array_reduce(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int method)
{
    JSObject *array = dense_array(this_val);
    JSValue args[4], total;
    JSCall *call;
    uint32_t length;

    if (!array || method != special_reduce || !can_call_back(ctx, argv[0]) || (argc < 2 && !array->u.array.count))
        return generic_array_reduce(ctx, this_val, argc, argv, method);
    length = array->u.array.count;
    total = js_dup(argc < 2 ? array->u.array.u.values[0] : argv[1]);
    call = NEW_CALLBACK(ctx, argv[0], JS_UNDEFINED, args);
    args[3] = this_val;
    for (uint32_t i = argc < 2; i < length && !JS_IsException(total); i++) {
        JSValue element = element_at(ctx, array, i), before = total;

        if (unlikely(JS_IsUninitialized(element)))
            continue;
        args[0] = before;
        args[1] = element;
        args[2] = js_int32(i);
        total = unlikely(JS_IsException(element)) ? element : call_back(ctx, call, 4, args);
        release(ctx, element);
        release(ctx, before);
    }
    return total;
}

static JSValue js_array_find(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int method)
{
    JSObject *array = dense_array(this_val);
    JSValue args[3];
    JSCall *call;

    if (!array || (method != ArrayFind && method != ArrayFindIndex) || !can_call_back(ctx, argv[0]))
        return generic_array_find(ctx, this_val, argc, argv, method);
    call = NEW_CALLBACK(ctx, argv[0], argc > 1 ? argv[1] : JS_UNDEFINED, args);
    args[2] = this_val;
    for (uint32_t i = 0, length = array->u.array.count; i < length; i++) {
        JSValue element = likely(i < array->u.array.count) ? js_dup(array->u.array.u.values[i])
                                                           : JS_GetPropertyUint32(ctx, this_val, i);
        JSValue answer;

        args[0] = element;
        args[1] = js_int32(i);
        answer = unlikely(JS_IsException(element)) ? element : call_back(ctx, call, 3, args);
        if (unlikely(JS_IsException(answer)) || is_truthy(ctx, answer)) {
            if (method == ArrayFind && !JS_IsException(answer))
                return element;
            JS_FreeValue(ctx, element);
            return JS_IsException(answer) ? answer : js_int32(i);
        }
        release(ctx, element);
    }
    return method == ArrayFind ? JS_UNDEFINED : js_int32(-1);
}

static force_inline int find_element(JSContext *ctx, JSObject *array, JSValueConst wanted, JSStrictEqModeEnum mode)
{
    JSValue *values = array->u.array.u.values;
    int count = array->u.array.count;

    if (JS_IsObject(wanted) || JS_IsUndefined(wanted)) {
        for (int i = 0; i < count; i++) {
            if (values[i] == wanted)
                return i;
        }
    } else if (JS_VALUE_GET_TAG(wanted) == JS_TAG_INT && JS_VALUE_GET_INT(wanted) != 0) {
        JSValue as_float = js_float64(JS_VALUE_GET_INT(wanted));

        for (int i = 0; i < count; i++) {
            if (values[i] == wanted || values[i] == as_float)
                return i;
        }
    } else {
        for (int i = 0; i < count; i++) {
            if (js_strict_eq2(ctx, wanted, values[i], mode))
                return i;
        }
    }
    return -1;
}

static JSValue js_array_includes(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSObject *array = dense_array(this_val);

    if (!array || argc > 1)
        return generic_array_includes(ctx, this_val, argc, argv);
    return js_bool(find_element(ctx, array, argv[0], JS_EQ_SAME_VALUE_ZERO) >= 0);
}

static JSValue js_array_indexOf(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSObject *array = dense_array(this_val);

    if (!array || argc > 1)
        return generic_array_indexOf(ctx, this_val, argc, argv);
    return js_int32(find_element(ctx, array, argv[0], JS_EQ_STRICT));
}

static JSValue js_array_pop(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int is_shift)
{
    JSObject *array = dense_array(this_val);
    JSValue *values, taken;
    uint32_t left;

    if (!array || array->shape != ctx->array_shape || array->u.array.count == 0)
        return generic_array_pop(ctx, this_val, argc, argv, is_shift);
    values = array->u.array.u.values;
    left = array->u.array.count - 1;
    taken = values[is_shift ? 0 : left];
    if (is_shift && left > 8) {
        array->u.array.u.values = drop_first_word(values);
        array->u.array.u1.size--;
    } else if (is_shift) {
        copy_words(values, values + 1, left);
    }
    set_count_and_length(array, left);
    return taken;
}

/* Reads an argument that is an index, counted from the end if negative. Says whether that took no conversion. */
static force_inline bool read_index(JSValueConst argument, int length, int *index)
{
    JSValue number = narrowed(argument);
    int given = JS_VALUE_GET_INT(number);

    if (JS_VALUE_GET_TAG(number) != JS_TAG_INT)
        return JS_IsUndefined(argument);
    *index = given < 0 ? max_int(given + length, 0) : min_int(given, length);
    return true;
}

static JSValue js_array_slice(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int is_splice)
{
    JSObject *array = dense_array(this_val);
    int length = array ? array->u.array.count : 0, start = 0, end = length;
    JSValue second = narrowed(argv[1]), part;

    if (!array || !read_index(argv[0], length, &start) || !has_plain_species(ctx, this_val))
        return generic_array_slice(ctx, this_val, argc, argv, is_splice);
    if (!is_splice && read_index(second, length, &end))
        return js_create_array(ctx, max_int(end - start, 0), array->u.array.u.values + start);
    if (!is_splice || JS_VALUE_GET_TAG(second) != JS_TAG_INT || !ctx->std_array_prototype)
        return generic_array_slice(ctx, this_val, argc, argv, is_splice);
    end = start + max_int(min_int(JS_VALUE_GET_INT(second), length - start), 0);
    part = js_create_array(ctx, end - start, array->u.array.u.values + start);
    js_splice_fast(ctx, this_val, length, start, end - start, argc - 2, argv + 2);
    return part;
}

static JSValue js_array_concat(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSObject *first = dense_array(this_val), *joined;
    int64_t total;

    if (!first || !has_plain_species(ctx, this_val) || !lacks_property(first, JS_ATOM_Symbol_isConcatSpreadable))
        return generic_array_concat(ctx, this_val, argc, argv);
    total = first->u.array.count;
    for (int i = 0; i < argc; i++) {
        JSObject *part = dense_array(argv[i]);

        total += part ? part->u.array.count : 1;
        if (total > INT32_MAX || (JS_IsObject(argv[i]) && !(part && part->shape == first->shape)))
            return generic_array_concat(ctx, this_val, argc, argv);
    }
    joined = new_array(ctx, total);
    for (int i = -1; i < argc; i++) {
        JSObject *part = i < 0 ? first : dense_array(argv[i]);

        append_elements(ctx, joined, part ? part->u.array.u.values : &argv[i], part ? part->u.array.count : 1);
    }
    return object_value(joined);
}

static JSValue js_array_fill(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSObject *array = JS_VALUE_GET_OBJ(this_val);
    JSValue *values, filler = argv[0];
    uint32_t length, count;

    if (argc > 1 || !is_plain_array(ctx, this_val) || !ctx->std_array_prototype)
        return generic_array_fill(ctx, this_val, argc, argv);
    length = JS_VALUE_GET_INT(array->prop[0].u.value);
    if (reserve_elements(ctx, array, length))
        return JS_EXCEPTION;
    values = array->u.array.u.values;
    count = array->u.array.count;
    if (JS_VALUE_HAS_REF_COUNT(filler))
        JS_REF_COUNT(JS_VALUE_GET_PTR(filler)) += length;
    for (uint32_t i = 0; i < length; i++) {
        JSValue old = i < count ? values[i] : JS_UNDEFINED;

        values[i] = filler;
        release(ctx, old);
    }
    array->u.array.count = length;
    return js_dup(this_val);
}

/* Does Array.from({ length }, callback). */
static no_inline JSValue fill_by_callback(JSContext *ctx, JSValueConst source, uint32_t length, JSValueConst callback)
{
    JSObject *p = JS_VALUE_GET_OBJ(source);
    JSValue result = new_array_of_length(ctx, length), args[2];
    JSCall *call = NEW_CALLBACK(ctx, callback, JS_UNDEFINED, args);

    for (uint32_t i = 0; i < length; i++) {
        bool has_no_elements = ctx->std_array_prototype && p->shape->prop_count == 1 &&
                               get_shape_prop(p->shape)->atom == JS_ATOM_length &&
                               p->shape->proto == class_prototype(ctx, JS_CLASS_OBJECT);
        JSValue element = has_no_elements ? JS_UNDEFINED : JS_GetPropertyUint32(ctx, source, i), answer;

        args[0] = element;
        args[1] = js_int32(i);
        answer = unlikely(JS_IsException(element)) ? element : call_back(ctx, call, 2, args);
        release(ctx, element);
        if (JS_IsException(answer)) {
            JS_FreeValue(ctx, result);
            return answer;
        }
        define_next_element(ctx, result, i, answer);
    }
    return result;
}

static JSValue js_array_from(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSObject *array = dense_array(argv[0]), *p = JS_VALUE_GET_OBJ(argv[0]);

    if (argc == 2 && this_val == ctx->array_ctor && JS_IsObject(argv[0]) && p->class_id == JS_CLASS_OBJECT) {
        JSValue *length = own_data(p, JS_ATOM_length);

        if (length && is_natural_int(narrowed(*length)) && lacks_property(p, JS_ATOM_Symbol_iterator) &&
            can_call_back(ctx, argv[1]))
            return fill_by_callback(ctx, argv[0], JS_VALUE_GET_INT(narrowed(*length)), argv[1]);
    }
    if (array && argc == 1 && this_val == ctx->array_ctor && JS_IteratesPlainly(ctx, array))
        return js_create_array(ctx, array->u.array.count, array->u.array.u.values);
    return generic_array_from(ctx, this_val, argc, argv);
}

/* Spreads sp[-1] into the array literal sp[-3], from the index sp[-2] on. */
static int js_append_enumerate(JSContext *ctx, JSValue *sp)
{
    JSObject *source = dense_array(sp[-1]), *target = JS_VALUE_GET_OBJ(sp[-3]);

    if (!source || !is_plain_array(ctx, sp[-3]) || sp[-2] != js_int32(target->u.array.count) ||
        !JS_IteratesPlainly(ctx, source))
        return generic_append_enumerate(ctx, sp);
    if (append_elements(ctx, target, source->u.array.u.values, source->u.array.count))
        return -1;
    sp[-2] = js_int32(target->u.array.count);
    return 0;
}
