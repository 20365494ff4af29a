/* Iterates over arrays, Maps and Sets. quickjs.c includes this file.

   A plain array needs no iterator: in place of that and its next method, the operands are the array and a cursor. */

static inline JSValue new_cursor(uint32_t index)
{
    return JS_MKVAL(JS_TAG_UNINITIALIZED, index);
}

static inline bool is_cursor(JSValueConst operand)
{
    return JS_VALUE_GET_TAG(operand) == JS_TAG_UNINITIALIZED;
}

/* Whether iterating over the object would do no more than read its length and its elements. */
bool JS_IteratesPlainly(JSContext *ctx, JSObject *array)
{
    JSObject *prototype = ctx->array_shape->proto;

    if (array->class_id != JS_CLASS_ARRAY)
        return false;
    if (unlikely(array->shape != ctx->array_shape) &&
        (array->shape->proto != prototype || find_own_property1(array, JS_ATOM_Symbol_iterator)))
        return false;
    return has_built_in(prototype, JS_ATOM_Symbol_iterator, js_create_array_iterator, JS_ITERATOR_KIND_VALUE) &&
           has_built_in(class_prototype(ctx, JS_CLASS_ARRAY_ITERATOR), JS_ATOM_next, js_array_iterator_next, 0);
}

/* Whether closing an array's iterator may run code. */
bool JS_ArrayIteratorHasReturn(JSContext *ctx)
{
    for (JSObject *p = class_prototype(ctx, JS_CLASS_ARRAY_ITERATOR); p; p = p->shape->proto) {
        if (p->is_exotic || has_key(p, JS_ATOM_return))
            return true;
    }
    return false;
}

/* Takes a step as the array's iterator would. */
static JSValue next_at_cursor(JSContext *ctx, JSValueConst array, JSValue *cursor, int *done)
{
    uint32_t index = JS_VALUE_GET_INT(*cursor), length;

    JS_ToUint32(ctx, &length, JS_VALUE_GET_OBJ(array)->prop[0].u.value);
    *done = index >= length;
    if (*done)
        return JS_UNDEFINED;
    *cursor = new_cursor(index + 1);
    return JS_GetPropertyUint32(ctx, array, index);
}

/* Closes an iterator, or an array with its cursor. It only borrows them. */
static no_inline int close_iteration(JSContext *ctx, JSValueConst source, JSValueConst next, bool is_throwing)
{
    JSValue iterator;
    int result;

    if (!is_cursor(next))
        return JS_IteratorClose(ctx, source, is_throwing);
    if (JS_IsUndefined(source) || !JS_ArrayIteratorHasReturn(ctx))
        return 0;
    iterator = js_create_array_iterator(ctx, source, 0, NULL, JS_ITERATOR_KIND_VALUE);
    JS_VALUE_GET_OBJ(iterator)->u.array_iterator_data->idx = JS_VALUE_GET_INT(next);
    result = JS_IteratorClose(ctx, iterator, is_throwing);
    JS_FreeValue(ctx, iterator);
    return result;
}

static force_inline JSValue new_pair(JSContext *ctx, JSValueConst first, JSValueConst second)
{
    JSObject *pair = new_array(ctx, 2);

    pair->u.array.u.values[0] = js_dup(first);
    pair->u.array.u.values[1] = js_dup(second);
    set_count_and_length(pair, 2);
    return object_value(pair);
}

static force_inline JSValue step_in_map(JSContext *ctx, JSMapIteratorData *iterator, bool is_set)
{
    JSMapRecord *last = iterator->cur_record, *record;
    struct list_head *records, *link;
    JSValue value;

    if (JS_IsUndefined(iterator->obj) || (last && last->empty))
        return JS_UNINITIALIZED;
    records = &JS_VALUE_GET_OBJ(iterator->obj)->u.map_state->records;
    link = last ? last->link.next : records->next;
    record = list_entry(link, JSMapRecord, link);
    if (link == records || record->empty)
        return JS_UNINITIALIZED;
    if (last)
        last->ref_count--;
    record->ref_count++;
    iterator->cur_record = record;
    value = is_set || iterator->kind == JS_ITERATOR_KIND_KEY ? record->key : record->value;
    return iterator->kind == JS_ITERATOR_KIND_KEY_AND_VALUE ? new_pair(ctx, record->key, value) : js_dup(value);
}

static no_inline JSValue typed_element(JSContext *ctx, JSObject *array, uint32_t index)
{
    JSValue element = JS_UNDEFINED;

    inline_call js_get_fast_array_element(ctx, array, index, &element);
    return element;
}

static force_inline JSValue step_in_array(JSContext *ctx, JSArrayIteratorData *iterator)
{
    JSObject *array = JS_VALUE_GET_OBJ(iterator->obj);
    uint32_t index = iterator->idx;
    JSValue element;

    if (!JS_IsObject(iterator->obj) || !array->fast_array || index >= array->u.array.count)
        return JS_UNINITIALIZED;
    if (is_typed_array(array->class_id) && iterator->kind == JS_ITERATOR_KIND_VALUE) {
        iterator->idx++;
        return typed_element(ctx, array, index);
    }
    if (array->class_id != JS_CLASS_ARRAY)
        return JS_UNINITIALIZED;
    iterator->idx++;
    element = iterator->kind == JS_ITERATOR_KIND_KEY ? js_int32(index) : array->u.array.u.values[index];
    return iterator->kind == JS_ITERATOR_KIND_KEY_AND_VALUE ? new_pair(ctx, js_int32(index), element) : js_dup(element);
}

/* Takes a usual step of the iterator of an array, a Map or a Set, which runs no code and cannot throw.
   Gives JS_UNINITIALIZED if it has done nothing, as at the end. */
JSValue JS_StepIterator(JSContext *ctx, JSValueConst iterator, JSValueConst next)
{
    JSObject *p = JS_VALUE_GET_OBJ(iterator);
    bool is_set;

    if (!JS_IsObject(iterator))
        return JS_UNINITIALIZED;
    is_set = p->class_id == JS_CLASS_SET_ITERATOR;
    if ((is_set || p->class_id == JS_CLASS_MAP_ITERATOR) && is_built_in(next, js_map_iterator_next, is_set))
        return step_in_map(ctx, p->u.map_iterator_data, is_set);
    if (p->class_id == JS_CLASS_ARRAY_ITERATOR && is_built_in(next, js_array_iterator_next, 0))
        return step_in_array(ctx, p->u.array_iterator_data);
    return JS_UNINITIALIZED;
}

/* Pushes the next value of the iteration at sp[offset], and whether that is done. */
static force_inline int js_for_of_next(JSContext *ctx, JSValue *sp, int offset)
{
    JSObject *array = JS_VALUE_GET_OBJ(sp[offset]);
    JSValue value;

    sp[0] = JS_UNDEFINED;
    sp[1] = JS_TRUE;
    if (is_cursor(sp[offset + 1]) && JS_IsObject(sp[offset]) &&
        array->prop[0].u.value == js_int32(JS_VALUE_GET_INT(sp[offset + 1]))) {
        sp[offset] = JS_UNDEFINED;
        release(ctx, object_value(array));
        return 0;
    }
    value = JS_StepIterator(ctx, sp[offset], sp[offset + 1]);
    if (JS_IsUninitialized(value))
        return generic_for_of_next(ctx, sp, offset);
    sp[0] = value;
    sp[1] = JS_FALSE;
    return 0;
}

/* Appends what JS_StepIterator gives to an array of this many elements, and gives the new count. */
static uint32_t drain_iterator(JSContext *ctx, JSValueConst array, uint32_t count, JSValueConst iterator,
                               JSValueConst next)
{
    if (!is_plain_array(ctx, array) || JS_VALUE_GET_OBJ(array)->u.array.count != count)
        return count;
    for (;; count++) {
        JSValue value;

        inline_call value = JS_StepIterator(ctx, iterator, next);
        if (JS_IsUninitialized(value))
            return count;
        define_next_element(ctx, array, count, value);
    }
}
