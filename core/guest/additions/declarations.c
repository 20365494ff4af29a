/* What quickjs.c calls in the files that it includes at its end. */

/* A call costs more in wasm than a short function does. */
#define force_inline inline __attribute__((always_inline))
#define inline_call [[clang::always_inline]]

/* Whether it is an int and not negative. An int's tag is 0, so one comparison tells. */
static force_inline bool is_natural_int(JSValueConst value)
{
    return value <= INT32_MAX;
}

/* A whole number becomes an int. One tier may hold as a double what the other holds as an int, so a choice
   between paths that allocate differently must not go by the tag alone. */
static force_inline JSValue narrowed(JSValueConst value)
{
    return unlikely(JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value))) ? js_number(JS_VALUE_GET_FLOAT64(value)) : value;
}

/* iteration.c */
static force_inline int js_for_of_next(JSContext *ctx, JSValue *sp, int offset);
JSValue JS_StepIterator(JSContext *ctx, JSValueConst iterator, JSValueConst next);
static uint32_t drain_iterator(JSContext *ctx, JSValueConst array, uint32_t count, JSValueConst iterator,
                               JSValueConst next);
static inline JSValue new_cursor(uint32_t index);
static inline bool is_cursor(JSValueConst operand);
bool JS_IteratesPlainly(JSContext *ctx, JSObject *array);
static JSValue next_at_cursor(JSContext *ctx, JSValueConst array, JSValue *cursor, int *done);
static int close_iteration(JSContext *ctx, JSValueConst source, JSValueConst next, bool is_throwing);

/* blocks.c */
static size_t spare_bytes;
static force_inline void *take_block(JSRuntime *rt, size_t size);
static void release_spare_blocks(JSRuntime *rt);

/* lookups.c */
int JS_IsPlainInstance(JSContext *ctx, JSValueConst value, JSValueConst constructor);

/* shapes.c */
static force_inline JSShape *empty_shape(JSContext *ctx, JSObject *prototype);
static uint32_t next_shape_seed(JSRuntime *rt);

/* objects.c */
static force_inline bool name_closure(JSContext *ctx, JSValueConst function, JSAtom name);
JSValue JS_NewLiteral(JSContext *ctx, int capacity);
static force_inline JSObject *allocate_object(JSRuntime *rt, JSShape *sh, JSClassID class_id, uint32_t capacity);
static force_inline JSValue new_instance(JSContext *ctx, JSObject *prototype);
static force_inline JSValue new_this(JSContext *ctx, JSValueConst new_target);
static JSValue new_closure(JSContext *ctx, JSFunctionBytecode *b, JSVarRef **outer_refs, JSStackFrame *sf);
static JSProperty *resize_values(JSContext *ctx, JSObject *p, uint32_t size);
static force_inline int define_field(JSContext *ctx, JSValueConst object, JSAtom atom, JSValue value);

/* freeing.c */
static void free_zero_refcount(JSRuntime *rt);
void js_free_value_rt(JSRuntime *rt, JSValue value);

/* arrays.c */
static int js_splice_fast(JSContext *ctx, JSValueConst obj, int64_t len, int64_t start,
                          int64_t del_count, int item_count, JSValueConst *items);
static uint32_t next_capacity(JSObject *p, uint32_t needed);
static force_inline bool define_next_element(JSContext *ctx, JSValueConst array, int64_t index, JSValue value);
static JSValue new_array_of_length(JSContext *ctx, uint32_t length);
static JSValue js_create_array(JSContext *ctx, int count, JSValueConst *values);
static void compact_array(JSContext *ctx, JSObject *p);

/* array_methods.c and sorting.c. Each leaves its rare cases to QuickJS's function, whose name begins with generic. */
static JSCFunction js_array_includes, js_array_indexOf, js_array_concat, js_array_fill, js_array_from, js_array_sort;
static JSCFunctionMagic js_array_every, js_array_reduce, js_array_find, js_array_pop, js_array_slice;
static int js_append_enumerate(JSContext *ctx, JSValue *sp);
static force_inline bool has_plain_species(JSContext *ctx, JSValueConst array);

/* strings.c */
static JSString *ascii_strings[128];
static JSValue js_new_string_char(JSContext *ctx, uint16_t character);
static int parse_digits(JSValueConst value);
static JSCFunctionMagic js_array_join;
static inline void copy_bytes(uint8_t *to, const uint8_t *from, int len);
static bool js_string_eq(JSString *a, JSString *b);
JSValue JS_ConcatString(JSContext *ctx, JSValue left, JSValue right);

/* maps.c */
static force_inline bool is_size_getter(JSValueConst getter, JSObject *map);
static JSCFunctionMagic js_map_forEach;
static JSValue call_adder(JSContext *ctx, JSValueConst adder, JSValueConst map, int argc, JSValueConst *argv, int kind);
static force_inline uint32_t map_hash_key(JSContext *ctx, JSValueConst key);
static force_inline JSMapRecord *find_record(JSContext *ctx, JSMapState *map, JSValueConst key, uint32_t hash);
static JSMapRecord *map_find_record_hash(JSContext *ctx, JSMapState *map, JSValueConst key, uint32_t hash);

/* keys.c */
static force_inline int has_plain_key(JSContext *ctx, JSValueConst object, JSValueConst key, bool own_only);
static JSValue build_for_in_iterator(JSContext *ctx, JSValue object);
static force_inline bool assign_plainly(JSContext *ctx, JSObject *p, JSAtom atom, JSValue value);
JSValue JS_GetPropertyValue(JSContext *ctx, JSValueConst object, JSValue key);
int JS_SetPropertyValue(JSContext *ctx, JSValueConst object, JSValue key, JSValue value, int flags);
static JSCFunctionMagic js_object_keys;
static bool spread_record(JSContext *ctx, JSValueConst literal, JSValueConst source);

/* json.c */
static JSCFunction js_json_parse, js_json_stringify;
