// Finds a secret by decoding the text at each place where one could start, so that any mix of
// escaped and plain characters matches.
#include "engine/policy/redact.h"

#include <string.h>

struct Redactor {
    GHashTable *secrets;
    // By byte, the secrets that can begin with it in some spelling; NULL where none can.
    GPtrArray *starts[256];
};

typedef enum { ESCAPING_NONE, ESCAPING_PERCENT, ESCAPING_FORM, ESCAPING_JSON } Escaping;

enum { LAYERS = 2 };

// Outermost first: a URL quoted in a JSON string is {JSON, PERCENT}.
static const Escaping spellings[][LAYERS] = {
    {ESCAPING_NONE, ESCAPING_NONE},       {ESCAPING_PERCENT, ESCAPING_NONE},
    {ESCAPING_FORM, ESCAPING_NONE},       {ESCAPING_JSON, ESCAPING_NONE},
    {ESCAPING_JSON, ESCAPING_PERCENT},    {ESCAPING_JSON, ESCAPING_FORM},
    {ESCAPING_JSON, ESCAPING_JSON},       {ESCAPING_FORM, ESCAPING_JSON},
    {ESCAPING_PERCENT, ESCAPING_PERCENT}, {ESCAPING_PERCENT, ESCAPING_FORM},
};

// What a reader gives in place of a byte.
enum { READ_END = -1, READ_MALFORMED = -2 };

typedef struct {
    const char *at, *end;
    const Escaping *layers;
    char pending[LAYERS][8]; // the rest of a character that one \u escape stood for
    bool met_escape;
} Reader;

static int read_byte(Reader *reader, int depth);

static int read_hex(Reader *reader, int depth, int digits) {
    int value = 0;
    while (digits-- > 0) {
        int byte = read_byte(reader, depth);
        if (byte < 0)
            return byte;
        if (!g_ascii_isxdigit(byte))
            return READ_MALFORMED;
        value = value * 16 + g_ascii_xdigit_value((char)byte);
    }
    return value;
}

// The code point of a \u escape whose "\u" has been read, joining a surrogate pair.
static int read_code_point(Reader *reader, int depth) {
    int high = read_hex(reader, depth, 4);
    if (high < 0xd800 || high > 0xdbff)
        return high;
    for (const char *expected = "\\u"; *expected; expected++) {
        int byte = read_byte(reader, depth);
        if (byte != *expected)
            return byte == READ_END ? READ_END : READ_MALFORMED;
    }
    int low = read_hex(reader, depth, 4);
    return low < 0 ? low : 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

static int take_pending(char *pending) {
    int byte = (unsigned char)pending[0];
    memmove(pending, pending + 1, 7);
    return byte;
}

static int read_json_escape(Reader *reader, int depth) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    int byte = read_byte(reader, depth);
    if (byte != 'u') {
        const char *letter = byte > 0 ? strchr(letters, byte) : NULL;
        return letter ? controls[letter - letters] : byte;
    }
    int code_point = read_code_point(reader, depth);
    if (code_point < 0)
        return code_point;
    g_unichar_to_utf8((gunichar)code_point, reader->pending[depth]);
    return take_pending(reader->pending[depth]);
}

// The next byte with the outermost `depth` layers of escaping undone.
static int read_byte(Reader *reader, int depth) {
    if (depth == 0) {
        if (reader->at == reader->end)
            return READ_END;
        char byte = *reader->at++;
        reader->met_escape |= byte == '%' || byte == '\\' || byte == '+';
        return (unsigned char)byte;
    }
    int below = depth - 1;
    if (reader->pending[below][0])
        return take_pending(reader->pending[below]);
    Escaping escaping = reader->layers[below];
    int byte = read_byte(reader, below);
    if (escaping == ESCAPING_JSON)
        return byte == '\\' ? read_json_escape(reader, below) : byte;
    if (escaping != ESCAPING_NONE && byte == '%')
        return read_hex(reader, below, 2);
    return escaping == ESCAPING_FORM && byte == '+' ? ' ' : byte;
}

typedef struct {
    const char *end; // of the longest match, or its start where there is none
    bool undecided;  // the text ran out while a secret still matched
} Match;

static void match_secret(Match *match, const char *secret, const char *at, const char *end) {
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        Reader reader = {.at = at, .end = end, .layers = spellings[i]};
        const char *rest = secret;
        int byte = 0;
        while (*rest && (byte = read_byte(&reader, LAYERS)) == (unsigned char)*rest)
            rest++;
        if (!*rest)
            match->end = MAX(match->end, reader.at);
        match->undecided |= byte == READ_END;
        if (!reader.met_escape)
            return; // every other spelling would read the same bytes
    }
}

static Match match_at(const Redactor *redactor, const char *at, const char *end) {
    Match match = {.end = at};
    const GPtrArray *candidates = redactor->starts[(unsigned char)*at];
    for (guint i = 0; candidates && i < candidates->len; i++)
        match_secret(&match, candidates->pdata[i], at, end);
    return match;
}

// Carries a match on through every secret that starts inside it, so that no part of one is left.
static Match match_overlapping(const Redactor *redactor, const char *start, const char *end) {
    Match match = match_at(redactor, start, end);
    for (const char *at = start + 1; at < match.end; at++) {
        Match inner = match_at(redactor, at, end);
        match.end = MAX(match.end, inner.end);
        match.undecided |= inner.undecided;
    }
    return match;
}

// Returns how many bytes it dealt with: all of them, unless more text is to come.
static size_t scan(const Redactor *redactor, GString *out, const char *data, size_t size,
                   bool more) {
    const char *end = data + size, *plain = data, *at = data;
    while (at < end) {
        if (!redactor->starts[(unsigned char)*at]) {
            at++;
            continue;
        }
        Match match = match_overlapping(redactor, at, end);
        if (more && match.undecided)
            break;
        if (match.end == at) {
            at++;
            continue;
        }
        g_string_append_len(out, plain, at - plain);
        g_string_append(out, REDACTED);
        plain = at = match.end;
    }
    g_string_append_len(out, plain, at - plain);
    return (size_t)(at - data);
}

Redactor *redactor_new(void) {
    Redactor *redactor = g_new0(Redactor, 1);
    redactor->secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return redactor;
}

Redactor *redactor_copy(const Redactor *redactor) {
    Redactor *copy = redactor_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, redactor->secrets);
    for (void *secret; g_hash_table_iter_next(&each, &secret, NULL);)
        redactor_add(copy, secret);
    return copy;
}

void redactor_free(Redactor *redactor) {
    if (!redactor)
        return;
    for (size_t byte = 0; byte < G_N_ELEMENTS(redactor->starts); byte++)
        g_clear_pointer(&redactor->starts[byte], g_ptr_array_unref);
    g_hash_table_unref(redactor->secrets);
    g_free(redactor);
}

static void add_start(Redactor *redactor, char byte, char *secret) {
    GPtrArray **candidates = &redactor->starts[(unsigned char)byte];
    if (!*candidates)
        *candidates = g_ptr_array_new();
    g_ptr_array_add(*candidates, secret);
}

void redactor_add(Redactor *redactor, const char *secret) {
    static const char escapes[] = "%\\+";
    if (!*secret || g_hash_table_contains(redactor->secrets, secret))
        return;
    char *copy = g_strdup(secret);
    g_hash_table_add(redactor->secrets, copy);
    for (const char *escape = escapes; *escape; escape++)
        add_start(redactor, *escape, copy);
    if (!strchr(escapes, *secret))
        add_start(redactor, *secret, copy);
}

bool redactor_is_empty(const Redactor *redactor) {
    return g_hash_table_size(redactor->secrets) == 0;
}

void redact_append(const Redactor *redactor, GString *out, const char *data, size_t size) {
    scan(redactor, out, data, size, false);
}

char *redact_text(const Redactor *redactor, const char *text) {
    if (!text)
        return NULL;
    GString *out = g_string_new(NULL);
    redact_append(redactor, out, text, strlen(text));
    return g_string_free(out, FALSE);
}

void redact_chunk(const Redactor *redactor, GString *held, GString *out, const char *data,
                  size_t size) {
    g_string_append_len(held, data, (gssize)size);
    g_string_erase(held, 0, (gssize)scan(redactor, out, held->str, held->len, true));
}

// `text` is how `value` reads.
static json_t *redact_scalar(const Redactor *redactor, json_t *value, const char *text,
                             size_t size) {
    g_autoptr(GString) out = g_string_sized_new(size);
    redact_append(redactor, out, text, size);
    if (out->len == size && memcmp(out->str, text, size) == 0)
        return json_incref(value);
    return json_stringn_nocheck(out->str, out->len);
}

static json_t *redact_array(const Redactor *redactor, json_t *array) {
    json_t *copy = json_array();
    for (size_t i = 0; i < json_array_size(array); i++)
        json_array_append_new(copy, redact_json(redactor, json_array_get(array, i)));
    return copy;
}

static json_t *redact_object(const Redactor *redactor, json_t *object) {
    json_t *copy = json_object(), *member;
    const char *key;
    json_object_foreach (object, key, member) {
        g_autofree char *safe_key = redact_text(redactor, key);
        json_object_set_new_nocheck(copy, safe_key, redact_json(redactor, member));
    }
    return copy;
}

json_t *redact_json(const Redactor *redactor, json_t *value) {
    if (redactor_is_empty(redactor))
        return json_incref(value);
    if (json_is_object(value))
        return redact_object(redactor, value);
    if (json_is_array(value))
        return redact_array(redactor, value);
    if (json_is_string(value))
        return redact_scalar(redactor, value, json_string_value(value), json_string_length(value));
    if (!json_is_number(value))
        return json_incref(value);
    g_autofree char *digits = json_format(value);
    return redact_scalar(redactor, value, digits, strlen(digits));
}
