#include "views/bundle.h"

#include <string.h>

#include "base/clock.h"

Line *package_title(const char *name, const char *version, const char *digest) {
    Line *title = line_new();
    line_addf(title, STYLE_STRONG, "%s %s", name, version);
    add_separator(title);
    add_digest(title, digest);
    return title;
}

static void add_reason(Line *line, const Reason *reason, const char *owner) {
    for (size_t i = 0; i < reason->path.count; i++) {
        const Step *step = &reason->path.items[i];
        if (i > 0)
            line_add(line, STYLE_PLAIN, " > ");
        if (*step->bundle && strcmp(step->bundle, owner) != 0)
            line_addf(line, STYLE_STRONG, "%s: ", step->bundle);
        line_addf(line, STYLE_PLAIN, "%s%s%s", step->function,
                  *step->function && *step->node ? " > " : "", step->node);
        if (i + 1 == reason->path.count && *step->kind)
            line_addf(line, STYLE_DIM, *step->function || *step->node ? " (%s)" : "%s", step->kind);
    }
}

void add_first_reason(Line *line, ReasonList reasons, Capability capability, const char *owner) {
    size_t count = 0;
    for (size_t i = 0; i < reasons.count; i++)
        if (reasons.items[i].capability == capability && count++ == 0)
            add_reason(line, &reasons.items[i], owner);
    if (count > 1)
        line_addf(line, STYLE_DIM, " +%zu more", count - 1);
}

void bundle_write_state(const Bundle *bundle, Page *page) {
    static const char *const sentences[] = {
        [BUNDLE_ACTIVE] = NULL,
        [BUNDLE_SUSPENDED] = "Suspended: it runs nothing until it is resumed.",
        [BUNDLE_TAMPERED] = "Its stored bytes no longer match the digest that was consented to, "
                            "so it does not run. Install it again.",
        [BUNDLE_DRIFTED] = "Drifted: Zebflow's lock has another digest for its files, or none.",
    };
    if (sentences[bundle->state])
        page_addf(page, STYLE_DANGER, "%s", sentences[bundle->state]);
    if (bundle->breaker_until > clock_wall_ms()) {
        Line *line =
            line_of(STYLE_DANGER, "Its breaker is open after repeated breaches of a limit: ");
        add_countdown(line, bundle->breaker_until);
        page_add(page, line);
    }
}

bool is_host_rule(const Grant *grant) {
    return strcmp(grant->kind, "host") == 0;
}

bool is_withholding(const Grant *grant) {
    return strcmp(grant->kind, "capability") == 0 && grant->effect == EFFECT_DENY;
}

static void add_expiry(Line *line, const Grant *rule) {
    if (rule && rule->expires) {
        line_add(line, STYLE_PLAIN, ", ");
        add_countdown(line, rule->expires);
    }
}

void add_rule_standing(Line *line, const Grant *rule) {
    line_add(line, STYLE_ACCENT, rule->effect == EFFECT_GRANT ? "granted" : "denied");
    add_expiry(line, rule);
}

const Grant *bundle_rule(const Bundle *bundle, const char *kind, const char *value) {
    for (size_t i = 0; i < bundle->grants.count; i++) {
        const Grant *rule = &bundle->grants.items[i];
        if (strcmp(rule->value, value) == 0 && strcmp(rule->kind, kind) == 0)
            return rule;
    }
    return NULL;
}

void add_host_standing(Line *line, const Bundle *bundle, const HostUse *use, const Grant *rule) {
    static const Style styles[] = {[HOST_DECLARED] = STYLE_PLAIN,
                                   [HOST_GRANTED] = STYLE_ACCENT,
                                   [HOST_DENIED] = STYLE_ACCENT,
                                   [HOST_UNDECLARED] = STYLE_WARNING};
    if (use->standing == HOST_UNDECLARED && use->refused > 0 && !bundle->any_host)
        line_add(line, STYLE_DANGER, "REFUSED");
    else
        line_add(line, styles[use->standing], host_standing_names[use->standing]);
    add_expiry(line, rule);
}

void add_host_traffic(Line *line, const View *view, const HostUse *use) {
    if (use->calls == 0 && use->refused == 0) {
        line_add(line, STYLE_DIM, view_shows_zebflow(view) ? "use not observed" : "never used");
        return;
    }
    if (use->calls > 0)
        add_counted(line, STYLE_PLAIN, use->calls, "call");
    if (use->refused > 0)
        line_addf(line, STYLE_DANGER, "%s%s refused", use->calls ? ", " : "",
                  text_count(use->refused).text);
    line_add(line, STYLE_DIM, ", last ");
    add_age(line, STYLE_DIM, MAX(use->last_call, use->last_refused));
}

void add_capability_standing(Line *line, const View *view, const Bundle *bundle,
                             Capability capability) {
    if (bundle->withheld.has[capability])
        line_add(line, STYLE_ACCENT, "withheld");
    else if (view_shows_zebflow(view))
        line_add(line, STYLE_WARNING, "disclosed");
    else
        line_add(line, STYLE_PLAIN, "enforced");
    if (bundle->withheld.has[capability])
        add_expiry(line, bundle_rule(bundle, "capability", capability_names[capability]));
}

void ask_about_bundle(Source *source) {
    client_bundle(source->client, source->view->about_key, source_receive, source);
}

const char *bundle_filter_field(const Bundle *bundle) {
    return bundle->nests ? "chain" : "bundle";
}

Outcome bundle_toggle_suspension(const Bundle *bundle) {
    ChangeOp op = bundle->state == BUNDLE_SUSPENDED ? CHANGE_RESUME : CHANGE_SUSPEND;
    return outcome_stage(&(Change){op, .bundle = bundle->name});
}
