#include "client/codec.h"

#include <stddef.h>

#include "base/clock.h"

// A reply and all that it points to. Its parsed JSON would be ten times as large, and is not kept.
typedef struct {
    const char *source;
    GStringChunk *texts;
    GPtrArray *allocations;
    max_align_t reply[];
} Block;

typedef LIST_OF(void) AnyList;

static Block *block_of(const void *reply) {
    return (Block *)((char *)reply - offsetof(Block, reply));
}

static void block_clear(void *data) {
    Block *block = data;
    g_string_chunk_free(block->texts);
    g_ptr_array_unref(block->allocations);
}

static void *block_keep(Block *block, void *allocation) {
    g_ptr_array_add(block->allocations, allocation);
    return allocation;
}

void *model_ref(const void *reply) {
    if (reply)
        g_rc_box_acquire(block_of(reply));
    return (void *)reply;
}

void model_unref(const void *reply) {
    if (reply)
        g_rc_box_release_full(block_of(reply), block_clear);
}

const char *model_text(const void *reply) {
    return block_of(reply)->source;
}

json_t *model_parse(const void *reply) {
    return json_parse(model_text(reply), strlen(model_text(reply)), "JSON", NULL);
}

char *model_json(const void *reply) {
    g_autoptr(json_t) json = model_parse(reply);
    return json_format(json);
}

// ---- Decoding

static bool is_absent(const json_t *json) {
    return !json || json_is_null(json);
}

static bool expect(bool satisfied, const char *what, Error **error) {
    return satisfied || error_set(error, ERROR_FAILED, "expected %s", what);
}

// A NUL is spelt out: it would otherwise hide the rest of a script from whoever reviews it.
static const char *decode_text(Block *block, const json_t *json) {
    if (json_text(json))
        return g_string_chunk_insert(block->texts, json_text(json));
    if (!json_is_string(json))
        return block_keep(block, json_format(json));
    GString *text = g_string_new(NULL);
    const char *start = json_string_value(json), *end = start + json_string_length(json);
    for (const char *part = start; part <= end; part += strlen(part) + 1)
        g_string_append_printf(text, "%s%s", part == start ? "" : "\\x00", part);
    return block_keep(block, g_string_free(text, false));
}

static bool decode_enum(const char *const *names, const json_t *json, int *value, Error **error) {
    for (*value = 0; names[*value]; ++*value)
        if (g_strcmp0(names[*value], json_text(json)) == 0)
            return true;
    g_autofree char *given = json_format(json);
    return error_set(error, ERROR_FAILED, "unknown value %s", given);
}

static bool decode_capabilities(const json_t *json, CapabilitySet *set, Error **error) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        int capability = 0;
        if (!decode_enum(capability_names, json_array_get(json, i), &capability, error))
            return false;
        set->has[capability] = true;
    }
    return true;
}

static Strings decode_strings(Block *block, const json_t *json) {
    static const char *const none[] = {NULL};
    size_t count = json_array_size(json);
    if (count == 0)
        return (Strings){none, 0};
    const char **items = block_keep(block, g_new0(const char *, count + 1));
    for (size_t i = 0; i < count; i++)
        items[i] = decode_text(block, json_array_get(json, i));
    return (Strings){items, count};
}

static Counts decode_counts(Block *block, const json_t *json) {
    size_t count = json_array_size(json);
    int64_t *items = block_keep(block, g_new(int64_t, count));
    for (size_t i = 0; i < count; i++)
        items[i] = json_integer_value(json_array_get(json, i));
    return (Counts){items, count};
}

static PairList decode_pairs(Block *block, json_t *json) {
    Pair *items = block_keep(block, g_new(Pair, json_object_size(json)));
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (json, name, value)
        items[count++] =
            (Pair){g_string_chunk_insert(block->texts, name), decode_text(block, value)};
    return (PairList){items, count};
}

static bool decode_object(Block *block, const Shape *shape, const json_t *json, void *object,
                          Error **error);

static bool decode_list(Block *block, const Shape *shape, const json_t *json, void *list,
                        Error **error) {
    size_t count = json_array_size(json);
    char *items = block_keep(block, g_malloc0_n(count, shape->size));
    memcpy(list, &(AnyList){items, count}, sizeof(AnyList));
    for (size_t i = 0; i < count; i++)
        if (!decode_object(block, shape, json_array_get(json, i), items + i * shape->size, error))
            return false;
    return true;
}

static bool check_type(FieldType type, const json_t *json, Error **error) {
    switch (type) {
    case FIELD_INTEGER:
        return expect(json_is_integer(json), "a whole number", error);
    case FIELD_TIME:
        return expect(json_text(json), "a time", error);
    case FIELD_BOOL:
        return expect(json_is_boolean(json), "true or false", error);
    case FIELD_PAIRS:
        return expect(json_is_object(json), "an object", error);
    case FIELD_CAPABILITIES:
    case FIELD_STRINGS:
    case FIELD_COUNTS:
    case FIELD_LIST:
        return expect(json_is_array(json), "a list", error);
    default:
        return true;
    }
}

static bool decode_time(const json_t *json, int64_t *time, Error **error) {
    return expect(timestamp_parse(json_text(json), time, NULL), "a time", error);
}

static bool decode_field(Block *block, const Field *field, json_t *json, void *member,
                         Error **error) {
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_OPTIONAL_TEXT:
        *(const char **)member = decode_text(block, json);
        break;
    case FIELD_JSON:
        *(const char **)member = block_keep(block, json_format_pretty(json));
        break;
    case FIELD_INTEGER:
        *(int64_t *)member = json_integer_value(json);
        break;
    case FIELD_BOOL:
        *(bool *)member = json_is_true(json);
        break;
    case FIELD_STRINGS:
        *(Strings *)member = decode_strings(block, json);
        break;
    case FIELD_COUNTS:
        *(Counts *)member = decode_counts(block, json);
        break;
    case FIELD_PAIRS:
        *(PairList *)member = decode_pairs(block, json);
        break;
    case FIELD_TIME:
        return decode_time(json, member, error);
    case FIELD_ENUM:
        return decode_enum(field->names, json, member, error);
    case FIELD_CAPABILITIES:
        return decode_capabilities(json, member, error);
    case FIELD_LIST:
        return decode_list(block, field->shape, json, member, error);
    case FIELD_OBJECT:
        *(void **)member = block_keep(block, g_malloc0(field->shape->size));
        return decode_object(block, field->shape, json, *(void **)member, error);
    }
    return true;
}

static bool decode_object(Block *block, const Shape *shape, const json_t *json, void *object,
                          Error **error) {
    if (!expect(json_is_object(json), "an object", error))
        return false;
    for (const Field *field = shape->fields; field->key; field++) {
        json_t *value = json_object_get(json, field->key);
        void *member = (char *)object + field->offset;
        if (!is_absent(value)) {
            if (!check_type(field->type, value, error) ||
                !decode_field(block, field, value, member, error))
                return error_prefix(error, "%s", field->key);
        } else if (field->type == FIELD_TEXT) {
            *(const char **)member = "";
        } else if (field->type == FIELD_STRINGS) {
            *(Strings *)member = decode_strings(block, NULL);
        }
    }
    return true;
}

static Block *block_new(const char *source, size_t size) {
    enum { CHUNK_BYTES = 1024 };
    Block *block = g_rc_box_alloc0(sizeof(Block) + size);
    block->texts = g_string_chunk_new(CHUNK_BYTES);
    block->allocations = g_ptr_array_new_with_free_func(g_free);
    block->source = block_keep(block, g_strdup(source));
    return block;
}

void *model_decode(const Shape *shape, const char *text, Error **error) {
    g_autoptr(json_t) json = json_parse(text, strlen(text), "JSON", error);
    Block *block = block_new(text, shape->size);
    if (json && decode_object(block, shape, json, block->reply, error))
        return block->reply;
    model_unref(block->reply);
    return NULL;
}

void *model_decode_list(const Shape *shape, const char *text, Error **error) {
    g_autoptr(json_t) json = json_parse(text, strlen(text), "JSON", error);
    Block *block = block_new(text, sizeof(AnyList));
    if (json && check_type(FIELD_LIST, json, error) &&
        decode_list(block, shape, json, block->reply, error))
        return block->reply;
    model_unref(block->reply);
    return NULL;
}

// ---- Encoding

static json_t *encode_pairs(const PairList *pairs) {
    json_t *object = pairs->count ? json_object() : NULL;
    for (size_t i = 0; i < pairs->count; i++)
        json_object_set_new(object, pairs->items[i].name, json_of_text(pairs->items[i].value));
    return object;
}

static json_t *encode_text(FieldType type, const char *text) {
    if (!text)
        return NULL;
    return type == FIELD_JSON ? json_parse(text, strlen(text), "request", NULL)
                              : json_of_text(text);
}

static json_t *encode_field(const Field *field, const void *member) {
    switch (field->type) {
    case FIELD_OPTIONAL_TEXT:
    case FIELD_JSON:
        return encode_text(field->type, *(const char *const *)member);
    case FIELD_BOOL:
        return *(const bool *)member ? json_true() : NULL;
    case FIELD_ENUM:
        return json_string(field->names[*(const int *)member]);
    case FIELD_STRINGS:
        return ((const Strings *)member)->count ? json_of_strv(((const Strings *)member)->items)
                                                : NULL;
    case FIELD_PAIRS:
        return encode_pairs(member);
    default:
        g_assert_not_reached(); // requests hold nothing else
    }
}

json_t *model_encode(const Shape *shape, const void *value) {
    json_t *object = json_object();
    for (const Field *field = shape->fields; field->key; field++) {
        json_t *member = encode_field(field, (const char *)value + field->offset);
        if (member)
            json_object_set_new(object, field->key, member);
    }
    return object;
}
