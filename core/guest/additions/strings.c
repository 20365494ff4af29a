/* Makes, joins and compares short strings. quickjs.c includes this file. */

/* A result gets this much room to grow in, since it is often the start of a longer one. */
#define SPARE_CHARACTERS 4

/* Whether it is Latin-1, and has its characters in its own block. */
static force_inline bool is_narrow(JSString *string)
{
    return !string->is_wide_char && string->kind == JS_STRING_KIND_NORMAL;
}

static force_inline uint8_t *characters(JSString *narrow)
{
    return (uint8_t *)(narrow + 1);
}

/* A copy of unknown length leaves the sandbox, which costs more than a short copy does. */
static inline void copy_bytes(uint8_t *to, const uint8_t *from, int len)
{
    if (len > 32) {
        memcpy(to, from, len);
    } else if (len >= 16) {
        memcpy(to, from, 16);
        memcpy(to + len - 16, from + len - 16, 16);
    } else if (len >= 8) {
        memcpy(to, from, 8);
        memcpy(to + len - 8, from + len - 8, 8);
    } else if (len >= 4) {
        memcpy(to, from, 4);
        memcpy(to + len - 4, from + len - 4, 4);
    } else if (len > 0) {
        to[0] = from[0];
        to[len / 2] = from[len / 2];
        to[len - 1] = from[len - 1];
    }
}

static bool js_string_eq(JSString *a, JSString *b)
{
    uint32_t length = a->len;

    if (length != b->len)
        return false;
    if (a == b || length == 0)
        return true;
    if (!is_narrow(a) || !is_narrow(b))
        return js_string_memcmp(a, b, length) == 0;
    /* A block is made of whole words. */
    for (const uint64_t *left = (uint64_t *)characters(a), *right = (uint64_t *)characters(b);; left++, right++) {
        if (length <= 8)
            return (*left ^ *right) << (64 - 8 * length) == 0;
        if (*left != *right)
            return false;
        length -= 8;
    }
}

/* The length of a value as text, or -1 unless it is an integer or a short and narrow string. */
static force_inline int short_length(JSValueConst value)
{
    JSString *string = JS_VALUE_GET_STRING(value);
    int32_t number = JS_VALUE_GET_INT(value);
    uint32_t size = number < 0 ? -(uint32_t)number : number;

    if (JS_VALUE_GET_TAG(value) == JS_TAG_STRING)
        return is_narrow(string) && string->len <= JS_STRING_ROPE_SHORT_LEN ? string->len : -1;
    if (JS_VALUE_GET_TAG(value) != JS_TAG_INT)
        return -1;
    if (likely(size < 10000))
        return (number < 0) + 1 + (size >= 10) + (size >= 100) + (size >= 1000);
    return (number < 0) + 5 + (size >= 100000) + (size >= 1000000) + (size >= 10000000) + (size >= 100000000) +
           (size >= 1000000000);
}

/* Takes over the value, whose short_length is given. */
static force_inline void write_short(JSContext *ctx, uint8_t *to, JSValue value, int length)
{
    int32_t number = JS_VALUE_GET_INT(value);
    uint32_t rest = number < 0 ? -(uint32_t)number : number;

    if (JS_VALUE_GET_TAG(value) == JS_TAG_STRING) {
        inline_call copy_bytes(to, characters(JS_VALUE_GET_STRING(value)), length);
        release(ctx, value);
        return;
    }
    to[0] = '-';
    do {
        to[--length] = '0' + rest % 10;
        rest /= 10;
    } while (rest);
}

/* Takes over both values. */
JSValue JS_ConcatString(JSContext *ctx, JSValue given_left, JSValue given_right)
{
    JSValue left = narrowed(given_left), right = narrowed(given_right);
    int left_length = short_length(left), right_length = short_length(right), length = left_length + right_length;
    JSString *joined = JS_VALUE_GET_STRING(left);

    if (unlikely(left_length < 0 || right_length <= 0))
        return generic_concat_string(ctx, left, right);
    if (left_length == 0 && JS_VALUE_GET_TAG(right) == JS_TAG_STRING) {
        release(ctx, left);
        return right;
    }
    if (JS_VALUE_GET_TAG(left) == JS_TAG_STRING && JS_REF_COUNT(joined) == 1 && !joined->atom_type &&
        is_small_block(joined) && sizeof(JSString) + length < small_block_bytes(joined)) {
        joined->hash = 0;
        joined->len = length;
    } else {
        joined = take_block(ctx->rt, sizeof(JSString) + length + 1 + SPARE_CHARACTERS);
        JS_REF_COUNT(joined) = 1;
        *joined = (JSString){ .len = length, .kind = JS_STRING_KIND_NORMAL };
        write_short(ctx, characters(joined), left, left_length);
    }
    write_short(ctx, characters(joined) + left_length, right, right_length);
    characters(joined)[length] = '\0';
    return JS_MKPTR(JS_TAG_STRING, joined);
}

/* Each ASCII character is made only once. */
static JSValue js_new_string_char(JSContext *ctx, uint16_t character)
{
    if (unlikely(character >= countof(ascii_strings)))
        return generic_new_string_char(ctx, character);
    if (unlikely(!ascii_strings[character]))
        ascii_strings[character] = JS_VALUE_GET_STRING(generic_new_string_char(ctx, character));
    return js_dup(JS_MKPTR(JS_TAG_STRING, ascii_strings[character]));
}

/* The value of a string that is a few decimal digits and nothing else, or -1. */
static int parse_digits(JSValueConst value)
{
    JSString *string = JS_VALUE_GET_STRING(value);
    int number = 0;

    if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING || !is_narrow(string) || string->len == 0 || string->len > 9)
        return -1;
    for (int i = 0; i < string->len; i++) {
        if (!is_num(characters(string)[i]))
            return -1;
        number = 10 * number + characters(string)[i] - '0';
    }
    return number;
}

/* Joins an array of short strings and integers in one allocation. */
static JSValue js_array_join(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int is_locale)
{
    JSObject *array = dense_array(this_val);
    JSValue separator = argc > 0 && !JS_IsUndefined(argv[0]) ? js_dup(narrowed(argv[0])) : js_new_string_char(ctx, ',');
    int gap = short_length(separator);
    uint32_t count = array && !is_locale && gap >= 0 ? array->u.array.count : 0, checked = 0;
    int64_t length = -gap;
    JSString *joined;
    uint8_t *to;

    for (; checked < count; checked++) {
        int part = short_length(narrowed(array->u.array.u.values[checked]));

        if (part < 0)
            break;
        length += gap + part;
    }
    if (count == 0 || checked < count || length > JS_STRING_LEN_MAX) {
        JS_FreeValue(ctx, separator);
        return generic_array_join(ctx, this_val, argc, argv, is_locale);
    }
    js_heap_make_room(length);
    joined = js_alloc_string(ctx, length, false);
    to = characters(joined);
    for (uint32_t i = 0; i < count; i++) {
        JSValue element = narrowed(array->u.array.u.values[i]);
        int part = short_length(element);

        if (i > 0) {
            write_short(ctx, to, js_dup(separator), gap);
            to += gap;
        }
        write_short(ctx, to, js_dup(element), part);
        to += part;
    }
    *to = '\0';
    release(ctx, separator);
    return JS_MKPTR(JS_TAG_STRING, joined);
}
