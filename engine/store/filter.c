#include "engine/store/filter.h"

#include <string.h>

#include "engine/store/field.h"

// What a bare `-` stands for: the field is empty.
#define NO_VALUE "-"
#define SPACES " \t\r\n"

typedef struct {
    const Field *field;
    bool negated;
    GArray *values; // any of them may match
} Term;

struct Filter {
    GArray *terms; // all of them must
    Period period;
};

typedef struct {
    const char *at;
    int64_t now;
    int values;
} Parser;

static const Field *read_field(Parser *parser, Error **error) {
    const char *colon = parser->at;
    while (g_ascii_isalpha(*colon))
        colon++;
    if (*colon != ':' || colon == parser->at)
        return &words_field;
    g_autofree char *name = g_ascii_strdown(parser->at, colon - parser->at);
    // http://a.test and localhost:8080 are text.
    size_t digits = strspn(colon + 1, "0123456789");
    bool like_address = colon[1] == '/' || (digits > 0 && digits == strcspn(colon + 1, SPACES));
    const Field *field = field_named(name, like_address ? NULL : error);
    if (field)
        parser->at = colon + 1;
    return field || !like_address ? field : &words_field;
}

static bool read_quoted(Parser *parser, Value *value, Error **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (parser->at++; *parser->at != '"'; parser->at++) {
        if (!*parser->at)
            return error_set(error, ERROR_INPUT, "a quotation mark is not closed");
        if (*parser->at == '\\' && parser->at[1] && strchr("\"\\", parser->at[1]))
            parser->at++;
        g_string_append_c(text, *parser->at);
    }
    parser->at++;
    *value = (Value){text->len > 0 ? VALUE_EXACT : VALUE_NONE, g_strdup(text->str), .quoted = true};
    return true;
}

static void read_bare(Parser *parser, const Field *field, Value *value) {
    size_t length = strcspn(parser->at, field == &words_field ? SPACES : SPACES ",");
    *value = (Value){VALUE_EXACT, g_strndup(parser->at, length)};
    parser->at += length;
    if (field == &words_field)
        return;
    if (strcmp(value->text, NO_VALUE) == 0)
        value->form = VALUE_NONE;
    if (strpbrk(value->text, "*?")) {
        // Only * and ? are special: a bracket belongs to an IPv6 address.
        GString *glob = g_string_new(value->text);
        g_string_replace(glob, "\\", "\\\\", 0);
        g_string_replace(glob, "[", "\\[", 0);
        g_free(value->text);
        *value = (Value){VALUE_GLOB, g_string_free(glob, FALSE)};
    }
}

static bool read_value(Parser *parser, Term *term, Error **error) {
    Value value = {0};
    if (*parser->at != '"')
        read_bare(parser, term->field, &value);
    else if (!read_quoted(parser, &value, error))
        return false;
    g_array_append_val(term->values, value);
    if (!*value.text && !value.quoted)
        return error_set(error, ERROR_INPUT, "a value is missing");
    if (++parser->values > FILTER_MAX_VALUES)
        return error_set(error, ERROR_INPUT, "there are more than %d values", FILTER_MAX_VALUES);
    Value *held = &g_array_index(term->values, Value, term->values->len - 1);
    return !term->field->prepare || term->field->prepare(held, parser->now, error);
}

static bool read_values(Parser *parser, Term *term, Error **error) {
    // People type a space after a colon or a comma.
    for (bool more = true; more; parser->at += more) {
        if (term->field != &words_field)
            parser->at += strspn(parser->at, SPACES);
        if (!read_value(parser, term, error))
            return error_prefix(error, "%s", term->field->name);
        more = *parser->at == ',';
    }
    return true;
}

static bool narrow_period(Period *period, const Term *term, Error **error) {
    if (term->values->len > 1)
        return error_set(error, ERROR_INPUT, "%s takes one time", term->field->name);
    int64_t time = g_array_index(term->values, Value, 0).number;
    if ((strcmp(term->field->name, "since") == 0) != term->negated)
        period->since = MAX(period->since, time);
    else
        period->until = MIN(period->until, time);
    return true;
}

static void clear_value(void *value) {
    g_free(((Value *)value)->text);
    g_free(((Value *)value)->folded);
}

static void clear_term(void *term) {
    g_array_unref(((Term *)term)->values);
}

static bool read_term(Parser *parser, Filter *filter, Error **error) {
    Term term = {.negated = *parser->at == '!'};
    parser->at += term.negated;
    parser->at += strspn(parser->at, SPACES);
    term.field = read_field(parser, error);
    if (!term.field)
        return false;
    term.values = g_array_new(FALSE, FALSE, sizeof(Value));
    g_array_set_clear_func(term.values, clear_value);
    g_array_append_val(filter->terms, term);
    return read_values(parser, &term, error) &&
           (term.field->matches || narrow_period(&filter->period, &term, error));
}

static bool read_terms(Parser *parser, Filter *filter, Error **error) {
    if (strlen(parser->at) > FILTER_MAX_BYTES)
        return error_set(error, ERROR_INPUT, "it is longer than %d bytes", FILTER_MAX_BYTES);
    if (!g_utf8_validate(parser->at, -1, NULL))
        return error_set(error, ERROR_INPUT, "it is not UTF-8");
    while (*(parser->at += strspn(parser->at, SPACES)))
        if (!read_term(parser, filter, error))
            return false;
    return true;
}

Filter *filter_parse(const char *text, int64_t now, Error **error) {
    g_autoptr(Filter) filter = g_new(Filter, 1);
    *filter = (Filter){g_array_new(FALSE, FALSE, sizeof(Term)), PERIOD_ALL};
    g_array_set_clear_func(filter->terms, clear_term);
    if (read_terms(&(Parser){text ? text : "", now}, filter, error))
        return g_steal_pointer(&filter);
    error_prefix(error, "filter");
    return NULL;
}

void filter_free(Filter *filter) {
    if (filter)
        g_array_unref(filter->terms);
    g_free(filter);
}

static bool is_asked(const Term *term, FilterScope scope) {
    return term->field->matches && term->field->scope == scope;
}

bool filter_asks(const Filter *filter, FilterScope scope) {
    for (guint i = 0; i < filter->terms->len; i++)
        if (is_asked(&g_array_index(filter->terms, Term, i), scope))
            return true;
    return false;
}

static bool term_admits(const Term *term, const Refusal *refusal) {
    for (guint i = 0; i < term->values->len; i++)
        if (term->field->matches(&g_array_index(term->values, Value, i), refusal))
            return !term->negated;
    return term->negated;
}

bool filter_admits(const Filter *filter, FilterScope scope, const Refusal *refusal) {
    for (guint i = 0; i < filter->terms->len; i++) {
        const Term *term = &g_array_index(filter->terms, Term, i);
        if (is_asked(term, scope) && !term_admits(term, refusal))
            return false;
    }
    return true;
}

static bool term_may_admit(const Term *term, const Marks *marks) {
    if (term->negated || !term->field->may_match)
        return true;
    for (guint i = 0; i < term->values->len; i++) {
        const Value *value = &g_array_index(term->values, Value, i);
        if (value->form == VALUE_NONE || term->field->may_match(value, marks))
            return true;
    }
    return false;
}

bool filter_may_admit(const Filter *filter, FilterScope scope, const Marks *marks) {
    for (guint i = 0; i < filter->terms->len; i++) {
        const Term *term = &g_array_index(filter->terms, Term, i);
        if (is_asked(term, scope) && !term_may_admit(term, marks))
            return false;
    }
    return true;
}

Period filter_period(const Filter *filter) {
    return filter->period;
}

void filter_append_term(GString *out, const char *field, const char *value) {
    g_string_append_printf(out, "%s%s:", out->len > 0 ? " " : "", field);
    if (!value || (!strpbrk(value, SPACES ",*?\":/") && strcmp(value, NO_VALUE) != 0)) {
        g_string_append(out, value ? value : NO_VALUE);
        return;
    }
    g_string_append_c(out, '"');
    for (; *value; value++)
        g_string_append_printf(out, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
    g_string_append_c(out, '"');
}
