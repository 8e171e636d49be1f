#include "views/refusal.h"

#include <string.h>

#include "views/render.h"

#define HOST_LIST_CODE "FW_EGRESS_UNDECLARED_HOST"

typedef struct {
    const char *code, *word, *phrase;
} Wording;

static Wording wording_of_code(const char *code) {
    static const Wording wordings[] = {
        {HOST_LIST_CODE, "undeclared", "undeclared or denied host"},
        {"FW_EGRESS_UNCHECKED_NODE", "unchecked", "unchecked node"},
        {"FW_EGRESS_DENIED", "private", "private address"},
        {"FW_EGRESS_CREDENTIAL_HOST", "credential", "not the credential's host"},
        {"FW_EGRESS_URL_INVALID", "invalid", "invalid URL"},
        {"capability_denied", "capability", "capability not allowed"},
        {"bundle_suspended", "suspended", "bundle suspended"},
        {"digest_mismatch", "digest", "bytes changed since consent"},
        {"sandbox_denied", "sandbox", "closed in the sandbox"},
        {"path_denied", "path", "path out of bounds"},
        {"limit_exceeded", "limit", "limit exceeded"},
        {"proxy_bypassed", "bypass", "proxy ignored"},
        {"server_name_mismatch", "sni", "wrong TLS server name"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wordings); i++)
        if (strcmp(wordings[i].code, code) == 0)
            return wordings[i];
    return (Wording){code, code, code};
}

// Zebflow has no code for an operator's denial, so the engine marks one by its subject.
static Wording wording_of(const Refusal *refusal) {
    if (strcmp(refusal->code, HOST_LIST_CODE) != 0)
        return wording_of_code(refusal->code);
    return strcmp(refusal->subject, "denial") == 0
               ? (Wording){refusal->code, "denied", "host denied by an operator"}
               : (Wording){refusal->code, "undeclared", "undeclared host"};
}

const char *refusal_word(const Refusal *refusal) {
    return wording_of(refusal).word;
}

const char *refusal_reason(const Refusal *refusal) {
    return wording_of(refusal).phrase;
}

const char *refusal_code_reason(const char *code) {
    return wording_of_code(code).phrase;
}

void add_refused_caller(Line *line, const Refusal *refusal) {
    if (*refusal->bundle)
        line_add(line, STYLE_STRONG, refusal->bundle);
    else
        line_add(line, STYLE_DIM, "(project)");
}

void add_refused_target(Line *line, const Refusal *refusal) {
    if (*refusal->host)
        line_add(line, STYLE_PLAIN, refusal->host);
    else if (*refusal->subject)
        line_addf(line, STYLE_DIM, "(%s)", refusal->subject);
    else
        line_add(line, STYLE_DIM, "-");
}

Line *refusal_line(const Refusal *refusal) {
    Line *line = line_new();
    add_date_and_time(line, STYLE_DIM, refusal->time);
    line_add(line, STYLE_PLAIN, "  ");
    add_refused_caller(line, refusal);
    line_addf(line, STYLE_PLAIN, "  %s  ", or_else(refusal->node, "-"));
    add_refused_target(line, refusal);
    line_addf(line, STYLE_DANGER, "  %s", refusal_word(refusal));
    line_addf(line, STYLE_DIM, "  %s", refusal->message);
    if (refusal->reported)
        line_add(line, STYLE_WARNING, "  (reported, not verified)");
    return line;
}

static Line *check_line(const Refusal *refusal) {
    Line *line = line_of(STYLE_PLAIN, or_else(refusal->check, refusal_reason(refusal)));
    if (refusal->refused_by.count > 0) {
        line_add(line, STYLE_PLAIN, " (");
        add_list(line, STYLE_STRONG, refusal->refused_by);
        line_add(line, STYLE_PLAIN, ")");
    }
    if (refusal->hop > 0)
        line_addf(line, STYLE_WARNING, ", at redirect %d", (int)refusal->hop);
    else if (*refusal->host)
        line_add(line, STYLE_PLAIN, ", on the first request");
    return line;
}

static Line *caller_line(const Refusal *refusal) {
    Line *line = line_new();
    for (size_t i = 0; i < refusal->chain.count; i++)
        line_addf(line, STYLE_PLAIN, "%s%s", i ? " > " : "", refusal->chain.items[i]);
    if (refusal->chain.count == 0)
        line_add(line, STYLE_PLAIN, or_else(refusal->bundle, "the project's own pipeline"));
    if (*refusal->node)
        line_addf(line, STYLE_PLAIN, ", node %s", refusal->node);
    if (*refusal->kind && strcmp(refusal->kind, refusal->bundle) != 0)
        line_addf(line, STYLE_DIM, " (%s)", refusal->kind);
    return line;
}

static void explain_fix(const Refusal *refusal, Page *page) {
    for (size_t i = 0; i < refusal->steps.count; i++) {
        const char *step = refusal->steps.items[i];
        page_field_text(page, i == 0 ? "Fix" : NULL,
                        g_str_has_prefix(step, "cordon ") ? STYLE_ACCENT : STYLE_PLAIN, step);
    }
    if (refusal->steps.count == 0)
        page_field_text(page, "Fix", STYLE_DIM, "nothing to change in today's policy");
}

void refusal_explain(const Refusal *refusal, Page *page) {
    page_addf(page, STYLE_PLAIN, "%s", refusal->message);
    if (refusal->reported)
        page_addf(page, STYLE_WARNING, "Reported, not verified: a bundle could have written this.");
    page_field(page, "Refused by", check_line(refusal));
    explain_fix(refusal, page);
    page_field(page, "Caller", caller_line(refusal));
    if (*refusal->host) {
        Line *host = line_of(STYLE_PLAIN, refusal->host);
        if (refusal->port)
            line_addf(host, STYLE_DIM, " port %d", (int)refusal->port);
        page_field(page, "Host", host);
    }
    page_field_text(page, "Code", STYLE_PLAIN, refusal->code);
    Line *record = line_new();
    add_date_and_time(record, STYLE_PLAIN, refusal->time);
    line_addf(record, STYLE_DIM, ", number %s, under revision %s", text_count(refusal->seq).text,
              text_count(refusal->revision).text);
    page_field(page, "Recorded", record);
    page_field_text(page, "Run", STYLE_DIM, refusal->run);
}

static Outcome no_fix(const Refusal *refusal) {
    if (refusal->steps.count > 0)
        return outcome_notice("There is nothing to stage: %s", refusal->steps.items[0]);
    return outcome_notice("There is nothing to change in today's policy.");
}

Outcome refusal_fix(G_GNUC_UNUSED View *view, const void *item) {
    const Refusal *refusal = item;
    return refusal->changes.count ? outcome_stage_all(refusal->changes) : no_fix(refusal);
}

Outcome refusal_fix_for_a_time(View *view, const void *item) {
    const Refusal *refusal = item;
    return refusal->changes.count ? outcome_stage_for_a_time(view, refusal->changes)
                                  : no_fix(refusal);
}

static Outcome not_a_bundle(void) {
    return outcome_notice("That was the project's own pipeline, not a bundle.");
}

Outcome refusal_deny(G_GNUC_UNUSED View *view, const void *item) {
    const Refusal *refusal = item;
    if (!*refusal->bundle)
        return not_a_bundle();
    if (!*refusal->host)
        return outcome_notice("This refusal names no host to deny.");
    return outcome_stage(
        &(Change){CHANGE_DENY, .bundle = refusal->bundle, .kind = "host", .value = refusal->host});
}

Outcome refusal_suspend(G_GNUC_UNUSED View *view, const void *item) {
    const Refusal *refusal = item;
    return *refusal->bundle ? outcome_stage(&(Change){CHANGE_SUSPEND, .bundle = refusal->bundle})
                            : not_a_bundle();
}

Outcome refusal_open_bundle(G_GNUC_UNUSED View *view, const void *item) {
    const Refusal *refusal = item;
    return *refusal->bundle ? outcome_open(&bundle_view, refusal->bundle, NULL) : not_a_bundle();
}

Outcome refusal_export(View *view, G_GNUC_UNUSED const void *item) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *file = g_date_time_format(now, "refusals-%Y%m%d-%H%M%S.jsonl");
    Outcome outcome = view->filter ? OUTCOME_PROMPT_FOR("export", "--filter", view->filter, file)
                                   : OUTCOME_PROMPT_FOR("export", file);
    g_strchomp(outcome.text);
    return outcome;
}
