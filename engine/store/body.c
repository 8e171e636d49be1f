#include "engine/store/body.h"

#include <string.h>

#include "base/clock.h"

// No real refusal has as many redirects.
#define OVERFLOW_HOP UINT16_MAX

void body_pack(GString *out, const Refusal *refusal) {
    pack_text(out, refusal->project);
    pack_text(out, refusal->bundle);
    pack_text(out, refusal_code_name(refusal->code));
    pack_list(out, (const char *const *)refusal->chain);
    pack_list(out, (const char *const *)refusal->refused_by);
    pack_text(out, refusal->kind);
    pack_text(out, refusal->node);
    pack_text(out, refusal->host);
    pack_number(out, refusal->port);
    pack_number(out, refusal->hop);
    pack_number(out, refusal->reported);
    pack_text(out, refusal->subject);
    pack_text(out, refusal->message);
}

void body_pack_overflow(GString *out, const Refusal *refusal) {
    body_pack(out, &(Refusal){.project = refusal->project,
                              .bundle = refusal->bundle,
                              .code = refusal->code,
                              .hop = OVERFLOW_HOP});
}

bool body_is_overflow(const Refusal *refusal) {
    return refusal->hop == OVERFLOW_HOP;
}

static Refusal *start_body(Body *body) {
    body->refusal =
        (Refusal){.chain = (GStrv)body->chain.items, .refused_by = (GStrv)body->refused_by.items};
    return &body->refusal;
}

static bool read_code(const char *name, RefusalCode *code) {
    for (*code = 0; name && *code < REFUSAL_CODE_COUNT; (*code)++)
        if (strcmp(name, refusal_code_name(*code)) == 0)
            return true;
    return false;
}

bool body_unpack(Body *body, Packed packed) {
    Refusal *refusal = start_body(body);
    Unpacker fields = unpacker_of(packed.bytes, packed.size);
    refusal->project = (char *)unpack_text(&fields);
    refusal->bundle = (char *)unpack_text(&fields);
    const char *code = unpack_text(&fields);
    unpack_list(&fields, &body->chain);
    unpack_list(&fields, &body->refused_by);
    refusal->kind = (char *)unpack_text(&fields);
    refusal->node = (char *)unpack_text(&fields);
    refusal->host = (char *)unpack_text(&fields);
    refusal->port = unpack_number(&fields);
    refusal->hop = unpack_number(&fields);
    refusal->reported = unpack_number(&fields);
    refusal->subject = (char *)unpack_text(&fields);
    refusal->message = (char *)unpack_text(&fields);
    return unpacker_done(&fields) && refusal->project && read_code(code, &refusal->code);
}

Hash body_digest(Hasher *hasher, Packed packed) {
    hasher_add(hasher, packed.bytes, packed.size);
    return hasher_finish(hasher);
}

Hash body_link(Hasher *hasher, const Hash *previous, const Refusal *refusal, const Hash *digest) {
    hasher_add(hasher, previous, sizeof *previous);
    hasher_add(hasher, digest, sizeof *digest);
    hasher_add_number(hasher, refusal->seq);
    hasher_add_number(hasher, refusal->time);
    hasher_add_number(hasher, refusal->revision);
    hasher_add_text(hasher, refusal->run);
    return hasher_finish(hasher);
}

static void append_name(GString *out, const char *name) {
    g_string_append(out, ",\"");
    g_string_append(out, name);
    g_string_append(out, "\":");
}

static void append_text(GString *out, const char *name, const char *text) {
    append_name(out, name);
    json_append_string(out, text, -1);
}

static void append_list(GString *out, const char *name, char *const *items) {
    append_name(out, name);
    g_string_append_c(out, '[');
    for (size_t i = 0; items[i]; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        json_append_string(out, items[i], -1);
    }
    g_string_append_c(out, ']');
}

// Written directly, since a stream or an export has millions.
void body_append_members(GString *out, const Refusal *refusal) {
    g_string_append_printf(out, "\"seq\":%" G_GINT64_FORMAT, refusal->seq);
    append_text(out, "time", timestamp_format(refusal->time).text);
    append_text(out, "project", refusal->project);
    append_text(out, "bundle", refusal->bundle);
    append_list(out, "chain", refusal->chain);
    append_list(out, "refused_by", refusal->refused_by);
    append_text(out, "node", refusal->node);
    append_text(out, "kind", refusal->kind);
    append_text(out, "run", refusal->run);
    append_text(out, "host", refusal->host);
    append_text(out, "subject", refusal->subject);
    append_text(out, "code", refusal_code_name(refusal->code));
    append_text(out, "message", refusal->message);
    g_string_append_printf(
        out, ",\"port\":%u,\"hop\":%u,\"revision\":%" G_GINT64_FORMAT ",\"reported\":%s",
        refusal->port, refusal->hop, refusal->revision, refusal->reported ? "true" : "false");
}

static void read_list(PackedList *list, const json_t *array) {
    *list = (PackedList){0};
    for (size_t i = 0; i < MIN(json_array_size(array), PACKED_MAX_ITEMS); i++)
        list->items[i] = json_text(json_array_get(array, i));
}

bool body_read_members(Body *body, const json_t *object) {
    Refusal *refusal = start_body(body);
    refusal->seq = json_integer_value(json_object_get(object, "seq"));
    refusal->revision = json_integer_value(json_object_get(object, "revision"));
    refusal->project = (char *)json_member_text(object, "project");
    refusal->bundle = (char *)json_member_text(object, "bundle");
    read_list(&body->chain, json_object_get(object, "chain"));
    read_list(&body->refused_by, json_object_get(object, "refused_by"));
    refusal->kind = (char *)json_member_text(object, "kind");
    refusal->node = (char *)json_member_text(object, "node");
    refusal->run = (char *)json_member_text(object, "run");
    refusal->host = (char *)json_member_text(object, "host");
    refusal->port = (uint16_t)json_integer_value(json_object_get(object, "port"));
    refusal->hop = (uint16_t)json_integer_value(json_object_get(object, "hop"));
    refusal->reported = json_is_true(json_object_get(object, "reported"));
    refusal->subject = (char *)json_member_text(object, "subject");
    refusal->message = (char *)json_member_text(object, "message");
    const char *time = json_member_text(object, "time");
    return time && timestamp_parse(time, &refusal->time, NULL) &&
           read_code(json_member_text(object, "code"), &refusal->code);
}
