#include "engine/store/field.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "engine/net/host.h"
#include "engine/store/body.h"

static bool matches_text(const Value *value, const char *text) {
    if (!text || !*text)
        return value->form == VALUE_NONE;
    if (value->form == VALUE_GLOB)
        return fnmatch(value->text, text, FNM_CASEFOLD) == 0;
    return value->form == VALUE_EXACT && g_ascii_strcasecmp(value->text, text) == 0;
}

static bool matches_any(const Value *value, char *const *texts) {
    for (size_t i = 0; texts[i]; i++)
        if (matches_text(value, texts[i]))
            return true;
    return !texts[0] && value->form == VALUE_NONE;
}

#define TEXT_MATCHER(member)                                                   \
    static bool matches_##member(const Value *value, const Refusal *refusal) { \
        return matches_text(value, refusal->member);                           \
    }

TEXT_MATCHER(bundle)
TEXT_MATCHER(node)
TEXT_MATCHER(kind)
TEXT_MATCHER(run)

static bool matches_host(const Value *value, const Refusal *refusal) {
    return matches_text(value, refusal->host) ||
           (value->folded && matches_text(&(Value){value->form, value->folded}, refusal->host));
}

static bool matches_chain(const Value *value, const Refusal *refusal) {
    return matches_any(value, refusal->chain);
}

static bool matches_refused_by(const Value *value, const Refusal *refusal) {
    return matches_any(value, refusal->refused_by);
}

static bool matches_code(const Value *value, const Refusal *refusal) {
    return matches_text(value, refusal_code_name(refusal->code)) ||
           matches_text(value, refusal_code_word(refusal->code));
}

static bool matches_port(const Value *value, const Refusal *refusal) {
    return refusal->port == value->number;
}

static bool matches_reported(const Value *value, const Refusal *refusal) {
    return refusal->reported == value->number;
}

static bool matches_overflow(const Value *value, const Refusal *refusal) {
    return body_is_overflow(refusal) == value->number;
}

static bool contains(const char *text, const Value *value) {
    if (!text)
        return false;
    if (value->ascii)
        return strcasestr(text, value->folded);
    if (g_str_is_ascii(text))
        return false;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *lower = g_utf8_strdown(valid, -1);
    return strstr(lower, value->folded);
}

static bool matches_words(const Value *value, const Refusal *refusal) {
    const char *texts[] = {refusal->message,
                           refusal->host,
                           refusal->bundle,
                           refusal->node,
                           refusal->kind,
                           refusal->subject,
                           refusal_code_name(refusal->code),
                           refusal_code_word(refusal->code)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (contains(texts[i], value))
            return true;
    for (size_t i = 0; refusal->chain[i]; i++)
        if (contains(refusal->chain[i], value))
            return true;
    return false;
}

static bool may_match_text(const Value *value, const Marks *marks) {
    return marks_may_have_text(marks, value->text) ||
           (value->folded && marks_may_have_text(marks, value->folded));
}

// A body lacks its code's word, and marks fold only ASCII.
static bool may_match_words(const Value *value, const Marks *marks) {
    for (RefusalCode code = 0; code < REFUSAL_CODE_COUNT; code++)
        if (contains(refusal_code_word(code), value))
            return true;
    return !value->ascii || marks_may_have_text(marks, value->folded);
}

static bool may_match_run(const Value *value, const Marks *marks) {
    return value->form == VALUE_GLOB || marks_may_have_run(marks, value->text);
}

static bool prepare_words(Value *value, G_GNUC_UNUSED int64_t now, G_GNUC_UNUSED Error **error) {
    value->folded = g_utf8_strdown(value->text, -1);
    value->ascii = g_str_is_ascii(value->folded);
    return true;
}

// A program can look up a name that is no host, so one that does not fold is still compared.
static bool prepare_host(Value *value, G_GNUC_UNUSED int64_t now, Error **error) {
    g_autoptr(Error) why = NULL;
    if (value->form != VALUE_NONE)
        value->folded = host_pattern_fold(value->text, &why);
    if (why && value->form == VALUE_EXACT && !value->quoted && strpbrk(value->text, ":/"))
        return error_set(error, ERROR_INPUT, "%s", why->message);
    return true;
}

static bool prepare_code(Value *value, G_GNUC_UNUSED int64_t now, Error **error) {
    RefusalCode code = 0;
    if (value->form == VALUE_GLOB || refusal_code_parse(value->text, &code))
        return true;
    const char *words[REFUSAL_CODE_COUNT + 1] = {0};
    for (code = 0; code < REFUSAL_CODE_COUNT; code++)
        words[code] = refusal_code_word(code);
    g_autofree char *all = g_strjoinv(", ", (GStrv)words);
    g_autofree char *hint = text_hint(value->text, words);
    return error_set(error, ERROR_INPUT, "'%s' is not a code%s%s", value->text,
                     *hint ? hint : "; there are ", *hint ? "" : all);
}

static bool prepare_port(Value *value, G_GNUC_UNUSED int64_t now, Error **error) {
    return g_ascii_string_to_signed(value->text, 10, 0, UINT16_MAX, &value->number, NULL) ||
           error_set(error, ERROR_INPUT, "'%s' is not a port", value->text);
}

static bool prepare_switch(Value *value, G_GNUC_UNUSED int64_t now, Error **error) {
    bool on = false;
    bool parsed = text_parse_switch(value->text, &on);
    value->number = on;
    return parsed || error_set(error, ERROR_INPUT, "'%s' is neither yes nor no", value->text);
}

static bool prepare_time(Value *value, int64_t now, Error **error) {
    return period_parse_bound(value->text, now, &value->number, error);
}

const Field words_field = {"text", FILTER_BODY, matches_words, prepare_words, may_match_words};

static const Field fields[] = {
    {"bundle", FILTER_SOURCE, matches_bundle},
    {"host", FILTER_BODY, matches_host, prepare_host, may_match_text},
    {"code", FILTER_SOURCE, matches_code, prepare_code},
    {"node", FILTER_BODY, matches_node, NULL, may_match_text},
    {"kind", FILTER_BODY, matches_kind, NULL, may_match_text},
    {"chain", FILTER_BODY, matches_chain, NULL, may_match_text},
    {"by", FILTER_BODY, matches_refused_by, NULL, may_match_text},
    {"port", FILTER_BODY, matches_port, prepare_port},
    {"run", FILTER_ROW, matches_run, NULL, may_match_run},
    {"reported", FILTER_BODY, matches_reported, prepare_switch},
    {"overflow", FILTER_SOURCE, matches_overflow, prepare_switch},
    {"since", FILTER_ROW, NULL, prepare_time},
    {"until", FILTER_ROW, NULL, prepare_time},
};

static bool complain(const char *name, Error **error) {
    const char *names[G_N_ELEMENTS(fields) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        names[i] = fields[i].name;
    g_autofree char *hint = text_hint(name, names);
    if (*hint)
        return error_set(error, ERROR_INPUT, "'%s' is not a field%s", name, hint);
    g_autofree char *all = g_strjoinv(", ", (GStrv)names);
    return error_set(error, ERROR_INPUT, "'%s' is not a field; quote text with a colon, or use %s",
                     name, all);
}

const Field *field_named(const char *name, Error **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (strcmp(name, fields[i].name) == 0)
            return &fields[i];
    complain(name, error);
    return NULL;
}
