/* JSON.stringify and JSON.parse for plain data, with which bots copy their state. quickjs.c includes this file.

   Neither runs any code of the script. So where one meets anything unusual, QuickJS can start again. */

/* A cycle ends here too. */
#define MAX_PLAIN_JSON_DEPTH 32
/* A number with no more digits is exact as a float, and so is the power of ten that divides it. */
#define MAX_EXACT_DIGITS 15

static force_inline bool is_plain_character(uint8_t character)
{
    return character >= ' ' && character < 128 && character != '"' && character != '\\';
}

static force_inline void put_byte(StringBuffer *text, uint8_t byte)
{
    inline_call string_buffer_putc8(text, byte);
}

static void put_quoted(StringBuffer *text, JSValueConst value)
{
    JSString *string = JS_VALUE_GET_STRING(value);
    bool is_plain = JS_VALUE_GET_TAG(value) == JS_TAG_STRING && is_narrow(string);

    for (int i = 0; is_plain && i < string->len; i++)
        is_plain = is_plain_character(characters(string)[i]);
    if (!is_plain) {
        string_buffer_concat_value_free(text, JS_ToQuotedString(text->ctx, value));
        return;
    }
    put_byte(text, '"');
    string_buffer_write8(text, characters(string), string->len);
    put_byte(text, '"');
}

static bool put_plain_json(StringBuffer *text, JSValueConst value, int depth);

static force_inline bool put_elements(StringBuffer *text, JSObject *array, int depth)
{
    put_byte(text, '[');
    for (uint32_t i = 0; i < array->u.array.count; i++) {
        if (i > 0)
            put_byte(text, ',');
        if (!put_plain_json(text, array->u.array.u.values[i], depth))
            return false;
    }
    put_byte(text, ']');
    return true;
}

static force_inline bool put_members(StringBuffer *text, JSObject *record, int depth)
{
    bool is_first = true;

    put_byte(text, '{');
    for (int i = 0; i < record->shape->prop_count; i++) {
        JSAtom name = get_shape_prop(record->shape)[i].atom;

        if (name == JS_ATOM_NULL || JS_IsUndefined(record->prop[i].u.value))
            continue;
        if (!is_first)
            put_byte(text, ',');
        is_first = false;
        put_quoted(text, JS_MKPTR(JS_TAG_STRING, text->ctx->rt->atom_array[name]));
        put_byte(text, ':');
        if (!put_plain_json(text, record->prop[i].u.value, depth))
            return false;
    }
    put_byte(text, '}');
    return true;
}

/* Says whether the value was plain. */
static bool put_plain_json(StringBuffer *text, JSValueConst value, int depth)
{
    JSObject *p = JS_VALUE_GET_OBJ(value);
    uint8_t digits[16];

    value = narrowed(value);
    switch (JS_VALUE_GET_NORM_TAG(value)) {
    case JS_TAG_INT:
        write_short(text->ctx, digits, value, short_length(value));
        return !string_buffer_write8(text, digits, short_length(value));
    case JS_TAG_FLOAT64:
        return !string_buffer_concat_value(text, isfinite(JS_VALUE_GET_FLOAT64(value)) ? value : JS_NULL);
    case JS_TAG_BOOL:
    case JS_TAG_NULL:
        return !string_buffer_concat_value(text, value);
    case JS_TAG_STRING:
    case JS_TAG_STRING_ROPE:
        put_quoted(text, value);
        return !text->error_status;
    case JS_TAG_OBJECT:
        if (depth == MAX_PLAIN_JSON_DEPTH || !lacks_property(p, JS_ATOM_toJSON))
            return false;
        if (dense_array(value))
            return put_elements(text, p, depth + 1);
        return plain_record(text->ctx->rt, value) && put_members(text, p, depth + 1);
    default:
        return false;
    }
}

static JSValue js_json_stringify(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    StringBuffer text;

    if (argc == 1) {
        string_buffer_init(ctx, &text, 64);
        if (put_plain_json(&text, argv[0], 0) || text.error_status)
            return string_buffer_end(&text);
        string_buffer_free(&text);
    }
    return JS_JSONStringify(ctx, argv[0], argv[1], argv[2]);
}

/* Each of the readers moves past what it has read, in text that ends with a NUL. Where the text is unusual or
   wrong, it gives JS_UNINITIALIZED. White space counts as unusual. */
static JSValue read_plain_json(JSContext *ctx, const char **at, int depth);

static force_inline bool take(const char **at, char wanted)
{
    bool is_there = **at == wanted;

    *at += is_there;
    return is_there;
}

/* Gives the length of a string without escapes whose opening quote has been taken, or -1. */
static force_inline int take_plain_string(const char **at)
{
    const char *start = *at, *end = start;

    while (is_plain_character(*end))
        end++;
    *at = end;
    return take(at, '"') ? end - start : -1;
}

/* Gives how many digits there were. */
static force_inline int take_digits(const char **at, uint64_t *number)
{
    const char *start = *at;

    for (; is_num(**at); ++*at)
        *number = 10 * *number + (**at - '0');
    return *at - start;
}

static force_inline JSValue read_number(const char **at)
{
    const char *start = *at;
    bool is_negative = take(at, '-'), starts_with_zero = **at == '0';
    uint64_t digits = 0;
    int whole = take_digits(at, &digits), fraction = 0;
    double divisor = 1;

    if (whole == 0 || (starts_with_zero && whole > 1) || (take(at, '.') && !(fraction = take_digits(at, &digits))) ||
        **at == 'e' || **at == 'E')
        return JS_UNINITIALIZED;
    if (whole + fraction > MAX_EXACT_DIGITS)
        return js_number(strtod(start, NULL));
    while (fraction--)
        divisor *= 10;
    return js_number((is_negative ? -(double)digits : digits) / divisor);
}

static force_inline JSValue read_word(const char **at, const char *word, JSValue value)
{
    for (; *word; word++) {
        if (!take(at, *word))
            return JS_UNINITIALIZED;
    }
    return value;
}

static force_inline bool read_elements(JSContext *ctx, const char **at, JSValueConst array, int depth)
{
    uint32_t count = 0;

    do {
        JSValue element = read_plain_json(ctx, at, depth);

        if (JS_IsUninitialized(element))
            return false;
        define_next_element(ctx, array, count++, element);
    } while (take(at, ','));
    return take(at, ']');
}

static force_inline bool read_members(JSContext *ctx, const char **at, JSValueConst record, int depth)
{
    do {
        const char *key = *at + 1;
        int length = take(at, '"') ? take_plain_string(at) : -1;
        JSValue value = length >= 0 && take(at, ':') ? read_plain_json(ctx, at, depth) : JS_UNINITIALIZED;
        JSAtom name;

        if (JS_IsUninitialized(value))
            return false;
        name = JS_NewAtomLen(ctx, key, length);
        define_field(ctx, record, name, value);
        JS_FreeAtom(ctx, name);
    } while (take(at, ','));
    return take(at, '}');
}

static JSValue read_plain_json(JSContext *ctx, const char **at, int depth)
{
    const char *start = *at;
    JSValue container;

    if (take(at, '"')) {
        int length = take_plain_string(at);

        return length < 0 ? JS_UNINITIALIZED : js_new_string8_len(ctx, start + 1, length);
    } else if (*start == 't') {
        return read_word(at, "true", JS_TRUE);
    } else if (*start == 'f') {
        return read_word(at, "false", JS_FALSE);
    } else if (*start == 'n') {
        return read_word(at, "null", JS_NULL);
    } else if (depth < MAX_PLAIN_JSON_DEPTH && take(at, '[')) {
        container = JS_NewArray(ctx);
        if (take(at, ']') || read_elements(ctx, at, container, depth + 1))
            return container;
    } else if (depth < MAX_PLAIN_JSON_DEPTH && take(at, '{')) {
        container = JS_NewLiteral(ctx, 0);
        if (take(at, '}') || read_members(ctx, at, container, depth + 1))
            return container;
    } else {
        return read_number(at);
    }
    JS_FreeValue(ctx, container);
    return JS_UNINITIALIZED;
}

static JSValue js_json_parse(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    JSString *text = JS_VALUE_GET_STRING(argv[0]);

    if (argc == 1 && JS_VALUE_GET_TAG(argv[0]) == JS_TAG_STRING && is_narrow(text)) {
        const char *start = (char *)characters(text), *at = start;
        JSValue value = read_plain_json(ctx, &at, 0);

        if (!JS_IsUninitialized(value) && at == start + text->len)
            return value;
        JS_FreeValue(ctx, value);
    }
    return generic_json_parse(ctx, this_val, argc, argv);
}
