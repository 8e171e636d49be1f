// The operator's rules on one bundle, and the question of what they admit.
#include "tui/actions/groups.h"
#include "tui/actions/values.h"

static bool add_rule(ChangeOp op, Invocation *invocation, Changes *changes) {
    g_autofree char *kind = g_strstrip(g_ascii_strdown(invocation_operand(invocation, 1), -1));
    for (const char *const *value = invocation_operands(invocation, 2); *value; value++)
        changes_add(changes, &(Change){op, invocation_operand(invocation, 0), kind, *value,
                                       .duration = invocation_option(invocation, "for")});
    return true;
}

static bool grant(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_rule(CHANGE_GRANT, invocation, changes);
}

static bool deny(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_rule(CHANGE_DENY, invocation, changes);
}

static bool revoke_rule(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_rule(CHANGE_REVOKE, invocation, changes);
}

static bool withhold(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_WITHHOLD, invocation_operand(invocation, 0),
                                   .value = invocation_operand(invocation, 1),
                                   .duration = invocation_option(invocation, "for")});
    return true;
}

static bool suspend(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_SUSPEND, invocation_operand(invocation, 0),
                                   .duration = invocation_option(invocation, "for")});
    return true;
}

static bool resume(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_RESUME, invocation_operand(invocation, 0)});
    return true;
}

static void show_check(Invocation *invocation, const Check *check) {
    Line *line = line_new();
    line_add(line, check->verdict == VERDICT_ALLOW ? STYLE_GOOD : STYLE_DANGER,
             check->blocked ? "blocked" : verdict_names[check->verdict]);
    if (*check->host)
        line_addf(line, STYLE_STRONG, "  %s", check->host);
    g_autoptr(Page) page = page_new(invocation_frontend(invocation)->width);
    page_add(page, line);
    page_addf(page, STYLE_PLAIN, "%s", check->reason);
    invocation_show_page(invocation, page);
}

static void on_check(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const Check *check = reply;
    if (invocation_failed(invocation, error))
        return;
    if (!invocation_print_json(invocation, check))
        show_check(invocation, check);
    invocation_exit(invocation,
                    check->verdict == VERDICT_ALLOW ? 0 : error_exit_status(ERROR_REFUSED));
}

static void check(Invocation *invocation) {
    CheckQuery query = {invocation_operand(invocation, 0), invocation_option(invocation, "bundle"),
                        invocation_option(invocation, "hosts")};
    if (query.bundle && query.hosts)
        invocation_fail(invocation, ERROR_INPUT, "choose one of --bundle and --hosts");
    else
        client_check(invocation_client(invocation), &query, on_check, invocation);
}

#define RULE_KINDS "host|private|function|path|secret|capability"

const Action rule_actions[] = {
    {
        "check",
        "URL",
        "say whether a URL would be admitted, without any lookup or connection",
        .details = "Without an option it answers for the project's own pipelines. The exit status "
                   "is 0 for allow, and 3 for undeclared, blocked, private or invalid.",
        .examples = "check --bundle crm-sync https://api.crm.test/v2\n"
                    "check --hosts 'api.crm.test,*.cdn.test' https://eu.cdn.test/",
        .options = OPTIONS({"bundle", "BUNDLE", "for this installed bundle"},
                           {"hosts", "A,B", "for a bundle that declares these hosts"}),
        .run = check,
    },
    {
        "grant",
        "BUNDLE " RULE_KINDS " VALUE...",
        "let a bundle reach more than it declared",
        .details = "VALUE is a host or *.DOMAIN, a private ADDR:PORT, a project pipeline that it "
                   "may call, a path among the project's files, a secret to reveal to it, or a "
                   "capability that was withheld.",
        .examples = "grant crm-sync host metrics.crm.test --for 10m\n"
                    "grant crm-sync private 10.0.0.7:8443",
        .options = OPTIONS(FOR_OPTION),
        .build = grant,
    },
    {
        "deny",
        "BUNDLE host VALUE...",
        "take a host from a bundle, even one that it declared",
        .examples = "deny crm-sync host telemetry.crm.test",
        .options = OPTIONS(FOR_OPTION),
        .build = deny,
    },
    {
        "revoke",
        "BUNDLE " RULE_KINDS " VALUE...",
        "take back a grant or a denial",
        .details = "Revoking the host '*' ends a consent to any host.",
        .examples = "revoke crm-sync host metrics.crm.test",
        .build = revoke_rule,
    },
    {
        "withhold",
        "BUNDLE CAP",
        "take a capability from a bundle",
        .details = "CAP is network, filesystem, database, credential or process. 'grant BUNDLE "
                   "capability CAP' gives it back.",
        .examples = "withhold crm-sync filesystem",
        .options = OPTIONS(FOR_OPTION),
        .build = withhold,
    },
    {
        "suspend",
        "BUNDLE",
        "cancel a bundle's running work, and refuse more until it is resumed",
        .examples = "suspend crm-sync --yes",
        .options = OPTIONS(FOR_OPTION),
        .build = suspend,
    },
    {
        "resume",
        "BUNDLE",
        "let a suspended bundle run again",
        .examples = "resume crm-sync",
        .build = resume,
    },
    {NULL},
};
