/* Sorts a plain array by a function of the script. quickjs.c includes this file.

   Calls of that function are what costs, so this is a stable merge sort that makes few, and fewer still where
   the array is mostly in order already. Whatever the function answers, the result has the same elements. */

#define MAX_INSERTED 16

typedef struct Sorter {
    JSContext *ctx;
    JSCall *compare;
    JSValue args[2];
    /* Room for half of the elements. */
    JSValue *spare;
    bool has_thrown;
} Sorter;

/* Takes over an answer that is no number. */
static no_inline bool is_positive(Sorter *sorter, JSValue answer)
{
    double number;

    sorter->has_thrown = JS_IsException(answer) || JS_ToFloat64Free(sorter->ctx, &number, answer);
    return !sorter->has_thrown && number > 0;
}

/* Whether the later element must move before the earlier. The arguments are in QuickJS's usual order. */
static force_inline bool is_inverted(Sorter *sorter, JSValueConst earlier, JSValueConst later)
{
    JSValue answer;

    if (unlikely(sorter->has_thrown))
        return false;
    sorter->args[0] = earlier;
    sorter->args[1] = later;
    answer = call_back(sorter->ctx, sorter->compare, 2, sorter->args);
    if (JS_VALUE_GET_TAG(answer) == JS_TAG_INT)
        return JS_VALUE_GET_INT(answer) > 0;
    if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(answer)))
        return JS_VALUE_GET_FLOAT64(answer) > 0;
    return is_positive(sorter, answer);
}

/* Inserts the elements from sorted on among those before them. */
static void insert_elements(Sorter *sorter, JSValue *values, uint32_t sorted, uint32_t count)
{
    for (; sorted < count; sorted++) {
        JSValue element = values[sorted];
        uint32_t low = 0, high = sorted;

        while (low < high) {
            uint32_t middle = (low + high) / 2;

            if (is_inverted(sorter, values[middle], element))
                high = middle;
            else
                low = middle + 1;
        }
        if (sorted - low > 32) {
            memmove(values + low + 1, values + low, (sorted - low) * sizeof(JSValue));
        } else {
            for (uint32_t i = sorted; i > low; i--)
                ((volatile JSValue *)values)[i] = values[i - 1];
        }
        values[low] = element;
    }
}

/* The second run is no longer than the first. */
static void merge_runs(Sorter *sorter, JSValue *values, uint32_t left, uint32_t count)
{
    uint32_t right = count - left;
    JSValue *spare = sorter->spare;

    copy_words(spare, values + left, right);
    while (left && right) {
        bool takes_left = is_inverted(sorter, values[left - 1], spare[right - 1]);

        values[left + right - 1] = takes_left ? values[left - 1] : spare[right - 1];
        left -= takes_left;
        right -= !takes_left;
    }
    copy_words(values, spare, right);
}

/* The first elements, as many as sorted says, are in order. If that is 0, nothing is known. */
static void sort_elements(Sorter *sorter, JSValue *values, uint32_t sorted, uint32_t count)
{
    uint32_t middle = (count + 1) / 2;

    if (sorted == 0) {
        for (sorted = 1; sorted < count && !is_inverted(sorter, values[sorted - 1], values[sorted]);)
            sorted++;
    }
    if (sorted + MAX_INSERTED >= count) {
        insert_elements(sorter, values, sorted, count);
        return;
    }
    if (sorted < middle)
        sort_elements(sorter, values, sorted, middle);
    else
        middle = sorted;
    sort_elements(sorter, values + middle, 0, count - middle);
    merge_runs(sorter, values, middle, count);
}

static JSValue js_array_sort(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSObject *array = dense_array(this_val);
    Sorter sorter = { ctx };
    uint32_t count = array ? array->u.array.count : 0;
    size_t bytes = (count + count / 2) * sizeof(JSValue);
    JSValue *values;

    if (!array || !can_call_back(ctx, argv[0]) || find_element(ctx, array, JS_UNDEFINED, JS_EQ_STRICT) >= 0)
        return generic_array_sort(ctx, this_val, argc, argv);
    if (count < 2)
        return js_dup(this_val);
    /* The function may change the array, so a copy is sorted. */
    js_heap_make_room(bytes);
    values = js_malloc(ctx, bytes);
    sorter.compare = NEW_CALLBACK(ctx, argv[0], JS_UNDEFINED, sorter.args);
    sorter.spare = values + count;
    for (uint32_t i = 0; i < count; i++)
        values[i] = js_dup(array->u.array.u.values[i]);
    sort_elements(&sorter, values, 0, count);
    for (uint32_t i = 0; i < count; i++) {
        JSValue unused = values[i];

        if (!sorter.has_thrown && i < array->u.array.count) {
            unused = array->u.array.u.values[i];
            array->u.array.u.values[i] = values[i];
        } else if (!sorter.has_thrown) {
            sorter.has_thrown = JS_SetPropertyInt64(ctx, this_val, i, js_dup(unused)) < 0;
        }
        release(ctx, unused);
    }
    js_free(ctx, values);
    return sorter.has_thrown ? JS_EXCEPTION : js_dup(this_val);
}
