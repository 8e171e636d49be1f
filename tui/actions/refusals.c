// Watching: refusals, their export, gaps and history.
#include "tui/actions/groups.h"
#include "tui/actions/listing.h"
#include "tui/actions/output.h"
#include "tui/actions/values.h"

#define HISTORY_PAGE_ROWS 500

static const char *const format_names[] = {[FORMAT_JSONL] = "jsonl", [FORMAT_CSV] = "csv", NULL};

static void show_groups(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    GroupQuery query = {invocation_option(invocation, "filter"),
                        value_choice(invocation, "group", group_by_names, &error)};
    if (invocation_has(invocation, "follow") || invocation_has(invocation, "last") ||
        invocation_has(invocation, "csv"))
        error_set(&error, ERROR_INPUT, "--group goes with none of --follow, --last and --csv");
    if (invocation_failed(invocation, error))
        return;
    if (invocation_has(invocation, "json"))
        client_refusal_groups(invocation_client(invocation), &query, invocation_print_reply,
                              invocation);
    else
        invocation_show_view(invocation, "groups", group_by_names[query.by], query.filter);
}

static void refusals(Invocation *invocation) {
    bool json = invocation_has(invocation, "json"), csv = invocation_has(invocation, "csv");
    if (invocation_has(invocation, "group"))
        show_groups(invocation);
    else if (json && csv)
        invocation_fail(invocation, ERROR_INPUT, "choose one of --json and --csv");
    else if (csv)
        list_refusals(invocation, NULL, FORMAT_CSV);
    else if (invocation_frontend(invocation)->is_shell)
        list_refusals(invocation, NULL, json ? FORMAT_JSONL : FORMAT_TEXT);
    else
        invocation_show_view(invocation, "refusals", NULL, invocation_option(invocation, "filter"));
}

static void export_refusals(Invocation *invocation) {
    const char *file = invocation_operand(invocation, 0);
    g_autofree char *folded = g_ascii_strdown(file, -1);
    g_autoptr(Error) error = NULL;
    Format format = value_choice(invocation, "format", format_names, &error);
    if (!invocation_has(invocation, "format") && g_str_has_suffix(folded, ".csv"))
        format = FORMAT_CSV;
    if (!invocation_failed(invocation, error))
        list_refusals(invocation, file, format);
}

static void on_probed(void *data, const void *reply, const Error *error) {
    if (error || invocation_has(data, "json"))
        invocation_print_reply(data, reply, error);
    else
        invocation_show_view(data, "gaps", NULL, NULL);
}

static void gaps(Invocation *invocation) {
    Client *client = invocation_client(invocation);
    if (invocation_has(invocation, "probe")) {
        invocation_progress(invocation, "Probing each boundary");
        client_probe_gaps(client, on_probed, invocation);
    } else if (invocation_has(invocation, "json")) {
        client_gaps(client, invocation_print_reply, invocation);
    } else {
        invocation_show_view(invocation, "gaps", NULL, NULL);
    }
}

// The engine answers in pages, whose entries are joined here into one array.
static void on_history_page(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const HistoryList *page = reply;
    GString *entries = invocation_state(invocation);
    if (invocation_failed(invocation, error))
        return;
    if (page->count == 0) {
        printf("[%s]\n", entries->str);
        invocation_finish(invocation, NULL);
        return;
    }
    g_autofree char *json = model_json(page);
    if (entries->len > 0)
        g_string_append_c(entries, ',');
    g_string_append_len(entries, json + 1, strlen(json) - 2);
    client_history(invocation_client(invocation), HISTORY_PAGE_ROWS,
                   page->items[page->count - 1].seq, on_history_page, invocation);
}

static void string_free(void *string) {
    g_string_free(string, true);
}

static void history(Invocation *invocation) {
    if (!invocation_has(invocation, "json")) {
        invocation_show_view(invocation, "history", NULL, NULL);
        return;
    }
    invocation_set_state(invocation, invocation_keep(invocation, g_string_new(NULL), string_free));
    client_history(invocation_client(invocation), HISTORY_PAGE_ROWS, 0, on_history_page,
                   invocation);
}

#define FILTER_OPTION \
    { "filter", "EXPR", "only the refusals that match" }
#define LAST_OPTION \
    { "last", "COUNT", "only the newest COUNT" }

const Action refusal_actions[] = {
    {
        "refusals",
        "",
        "list what was refused, oldest first",
        .details =
            "A filter is words that must all match: plain text, or FIELD:VALUE with the "
            "fields bundle, host, code, node, kind, chain, by, port, run, since and until. "
            "A value may hold * and ?, and a leading ! negates. With --json, each refusal is "
            "one line.",
        .examples = "refusals --follow --last 10\n"
                    "refusals --filter 'bundle:crm-sync host:*.test since:1h'\n"
                    "refusals --group host",
        .options = OPTIONS({"follow", NULL, "keep printing new ones, across engine restarts"},
                           FILTER_OPTION, LAST_OPTION,
                           {"group", "bundle|host|code|pair", "count them, largest group first"},
                           {"csv", NULL, "print them as CSV"}),
        .run = refusals,
    },
    {
        "export",
        "FILE",
        "write refusals to a file, as JSON Lines or CSV",
        .examples = "export refusals.jsonl\nexport today.csv --filter since:24h",
        .options =
            OPTIONS(FILTER_OPTION, LAST_OPTION,
                    {"format", "jsonl|csv", "by default csv if FILE ends in .csv"}, FORCE_OPTION),
        .traits = ACTION_WRITES_HERE,
        .run = export_refusals,
    },
    {
        "gaps",
        "",
        "show what is still not confined, and what would close it",
        .examples = "gaps\ngaps --probe",
        .options = OPTIONS({"probe", NULL, "first try each boundary with harmless canaries"}),
        .run = gaps,
    },
    {
        "history",
        "",
        "show who changed what, and when",
        .examples = "history",
        .run = history,
    },
    {NULL},
};
