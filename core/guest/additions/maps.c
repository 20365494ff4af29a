/* Finds the keys of a Map or a Set. quickjs.c includes this file. */

/* The multipliers are secret, so that a script cannot pick keys that share a bucket. */
static force_inline uint32_t hash_word(JSRuntime *rt, uint32_t word)
{
    uint64_t bits = word * rt->shape_hash_mul[0];

    return (bits ^ bits >> 32) * rt->shape_hash_mul[1] >> 32;
}

static no_inline uint32_t hash_rare_key(JSContext *ctx, JSValueConst key)
{
    if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(key))) {
        double number = JS_VALUE_GET_FLOAT64(key);

        if (number >= INT32_MIN && number <= INT32_MAX && number == (int32_t)number)
            return hash_word(ctx->rt, (int32_t)number);
    }
    return generic_map_hash_key(ctx, key);
}

static force_inline uint32_t map_hash_key(JSContext *ctx, JSValueConst key)
{
    if (JS_VALUE_GET_TAG(key) == JS_TAG_INT || JS_IsObject(key))
        return hash_word(ctx->rt, (uint32_t)key);
    if (JS_VALUE_GET_TAG(key) == JS_TAG_STRING)
        return js_string_hash(ctx->rt, JS_VALUE_GET_STRING(key));
    return hash_rare_key(ctx, key);
}

static force_inline bool is_same_key(JSContext *ctx, JSValueConst a, JSValueConst b)
{
    if (a == b)
        return true;
    if (JS_VALUE_GET_TAG(a) == JS_TAG_STRING && JS_VALUE_GET_TAG(b) == JS_TAG_STRING)
        return js_string_eq(JS_VALUE_GET_STRING(a), JS_VALUE_GET_STRING(b));
    return js_same_value_zero(ctx, a, b);
}

static force_inline JSMapRecord *find_record(JSContext *ctx, JSMapState *map, JSValueConst key, uint32_t hash)
{
    JSMapRecord *record = map->hash_table[hash & (map->hash_size - 1)];

    while (record && !(record->hash == hash && is_same_key(ctx, record->key, key)))
        record = record->hash_next;
    return record;
}

static JSMapRecord *map_find_record_hash(JSContext *ctx, JSMapState *map, JSValueConst key, uint32_t hash)
{
    return find_record(ctx, map, key, hash);
}

/* The place of the key's value, or NULL. A Set's values are undefined. It allocates nothing. */
JSValue *JS_FindInMap(JSContext *ctx, JSObject *map, JSValueConst key)
{
    JSMapRecord *record = find_record(ctx, map->u.map_state, key, map_hash_key(ctx, key));

    return record ? &record->value : NULL;
}

static force_inline bool is_size_getter(JSValueConst getter, JSObject *map)
{
    return (map->class_id == JS_CLASS_MAP || map->class_id == JS_CLASS_SET) &&
           is_built_in(getter, js_map_get_size, map->class_id - JS_CLASS_MAP);
}

/* For a constructor, which finds the method that adds an entry only once. */
static JSValue call_adder(JSContext *ctx, JSValueConst adder, JSValueConst map, int argc, JSValueConst *argv, int kind)
{
    if (!(kind & MAGIC_WEAK) && is_built_in(adder, js_map_set, kind))
        return js_map_set(ctx, map, argc, argv, kind);
    return JS_Call(ctx, adder, map, argc, argv);
}

static JSValue js_map_forEach(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int kind)
{
    JSMapState *map = JS_GetOpaque(this_val, JS_CLASS_MAP + kind);
    JSValue args[3];
    JSCall *call;

    if (!map || !can_call_back(ctx, argv[0]))
        return generic_map_forEach(ctx, this_val, argc, argv, kind);
    call = NEW_CALLBACK(ctx, argv[0], argc > 1 ? argv[1] : JS_UNDEFINED, args);
    args[2] = this_val;
    for (struct list_head *link = map->records.next; link != &map->records;) {
        JSMapRecord *record = list_entry(link, JSMapRecord, link);
        JSValue answer = JS_UNDEFINED;

        /* The callback may delete the record. */
        record->ref_count++;
        if (!record->empty) {
            args[0] = js_dup(kind == MAGIC_SET ? record->key : record->value);
            args[1] = js_dup(record->key);
            answer = call_back(ctx, call, 3, args);
            release(ctx, args[0]);
            release(ctx, args[1]);
        }
        link = link->next;
        inline_call map_decref_record(ctx->rt, record);
        if (JS_IsException(answer))
            return answer;
        release(ctx, answer);
    }
    return JS_UNDEFINED;
}
