#include "engine/run/reply.h"

#include <string.h>

#include "base/json_weight.h"
#include "base/text.h"

enum { MAX_HEADER_BYTES = 256 << 10 };

Reply *reply_new(void) {
    Reply *reply = g_new0(Reply, 1);
    reply->header_values = json_object();
    reply->bytes = g_string_new(NULL);
    return reply;
}

void reply_free(Reply *reply) {
    json_decref(reply->header_values);
    json_decref(reply->headers);
    json_decref(reply->body);
    g_string_free(reply->bytes, TRUE);
    g_free(reply);
}

bool reply_add_header_line(Reply *reply, const char *line, size_t size) {
    g_autofree char *text = g_utf8_make_valid(line, (gssize)size);
    char *colon = strchr(text, ':');
    if (g_str_has_prefix(text, "HTTP/")) {
        json_object_clear(reply->header_values); // those were an interim reply's
    } else if (colon) {
        g_autofree char *name = g_ascii_strdown(text, colon - text);
        if (!json_object_get(reply->header_values, name))
            json_object_set_new(reply->header_values, name, json_array());
        json_array_append_new(json_object_get(reply->header_values, name),
                              json_string(g_strstrip(colon + 1)));
    }
    reply->header_bytes += size;
    return reply->header_bytes <= MAX_HEADER_BYTES;
}

static json_t *joined_headers(const Reply *reply) {
    json_t *headers = json_object(), *values;
    const char *name;
    json_object_foreach (reply->header_values, name, values) {
        g_autoptr(GString) joined = g_string_new(NULL);
        for (size_t i = 0; i < json_array_size(values); i++)
            g_string_append(g_string_append(joined, joined->len ? ", " : ""),
                            json_string_value(json_array_get(values, i)));
        json_object_set_new(headers, name, json_string(joined->str));
    }
    return headers;
}

static bool could_be_structured(const GString *text) {
    const char *first = text->str + strspn(text->str, " \t\r\n" BYTE_ORDER_MARK);
    return *first == '{' || *first == '[';
}

static void redact_bytes(Reply *reply, const Redactor *redactor) {
    if (redactor_is_empty(redactor))
        return;
    g_autoptr(GString) received = reply->bytes;
    reply->bytes = g_string_sized_new(received->len);
    redact_append(redactor, reply->bytes, received->str, received->len);
}

int64_t reply_decode(Reply *reply, ReplyForm form, const Redactor *redactor, int64_t memory_cap) {
    int64_t cost = (int64_t)reply->bytes->len;
    if (form == REPLY_JSON && could_be_structured(reply->bytes))
        cost = MAX(cost, json_weigh_text(reply->bytes->str, reply->bytes->len));
    if (cost > memory_cap)
        return cost;

    g_autoptr(json_t) headers = joined_headers(reply);
    reply->headers = redact_json(redactor, headers);
    // Redacting after the parse keeps the structure, whatever a secret looks like.
    g_autoptr(json_t) parsed =
        form == REPLY_JSON ? json_parse(reply->bytes->str, reply->bytes->len, "reply", NULL) : NULL;
    if (parsed) {
        reply->body = redact_json(redactor, parsed);
        return cost;
    }
    redact_bytes(reply, redactor);
    reply->body =
        form == REPLY_BYTES ? json_null() : json_of_bytes(reply->bytes->str, reply->bytes->len);
    return cost;
}
