// The ledger: verifying, exporting, backing up and restoring it.
#include "base/text.h"
#include "client/heads.h"
#include "client/local.h"
#include "client/streams.h"
#include "tui/actions/groups.h"
#include "tui/actions/output.h"
#include "tui/actions/values.h"

static void show_verification(Invocation *invocation, const Verification *report) {
    g_autoptr(Page) page = page_new(invocation_frontend(invocation)->width);
    page_addf(page, report->ok ? STYLE_GOOD : STYLE_DANGER, "%s Records checked: %s.",
              report->ok ? "The ledger holds." : "The ledger does NOT hold.",
              text_count(report->records).text);
    page_section(page, "Problems", STYLE_DANGER, report->problems);
    page_section(page, "Not proved", STYLE_PLAIN, report->not_proved);
    invocation_show_page(invocation, page);
}

static void finish_verification(Invocation *invocation, const Verification *report,
                                const Error *error) {
    if (!invocation_print_json(invocation, report))
        show_verification(invocation, report);
    if (!invocation_failed(invocation, error))
        invocation_exit(invocation, report->ok ? 0 : error_exit_status(ERROR_FAILED));
}

// A head from elsewhere says nothing about the one kept here, which therefore stays.
static void on_verified(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const Verification *report = reply;
    if (invocation_failed(invocation, error))
        return;
    g_autoptr(Error) unsaved = NULL;
    if (report->ok && report->head && !invocation_has(invocation, "head"))
        head_save(invocation_client(invocation), report->head, &unsaved);
    finish_verification(invocation, report, unsaved);
}

static void on_export_verified(void *data, const char *output, const Error *error) {
    const Verification *report = verification_decode(output);
    if (report)
        finish_verification(data, report, NULL);
    else if (!invocation_failed(data, error))
        invocation_fail(data, ERROR_FAILED, "cordond printed no report");
    model_unref(report);
}

static void verify_export(Invocation *invocation, const char *file) {
    const char *head = value_path(invocation, invocation_option(invocation, "head"));
    const char *flags[] = {"--verify-export", value_path(invocation, file), head ? "--head" : NULL,
                           head, NULL};
    local_run_cordond(invocation_client(invocation), flags, on_export_verified, invocation);
}

static void verify_engine(Invocation *invocation) {
    Client *client = invocation_client(invocation);
    g_autoptr(Error) error = NULL;
    const char *head = value_json_file(invocation, invocation_option(invocation, "head"), &error);
    if (!invocation_has(invocation, "head") && !invocation_has(invocation, "forget-head"))
        head = invocation_keep(invocation, head_load(client, &error), g_free);
    if (!invocation_failed(invocation, error))
        client_ledger_verify(client, head, on_verified, invocation);
}

static void ledger_verify(Invocation *invocation) {
    const char *file = invocation_operand(invocation, 0);
    invocation_progress(invocation, "Verifying the ledger");
    if (file)
        verify_export(invocation, file);
    else
        verify_engine(invocation);
}

static void on_head(void *data, const void *reply, const Error *error) {
    Output *output = invocation_state(data);
    if (reply) {
        g_autofree char *json = model_json(reply);
        fprintf(output->stream, "%s\n", json);
    }
    output_finish(output, data, "the ledger's head", error);
}

static void ledger_head(Invocation *invocation) {
    if (output_attach(invocation))
        client_ledger_head(invocation_client(invocation), on_head, invocation);
}

static void on_record(void *data, const char *json) {
    const Output *output = invocation_state(data);
    fprintf(output->stream, "%s\n", json);
}

static void on_exported(void *data, const Error *error) {
    output_finish(invocation_state(data), data, "the ledger", error);
}

static void ledger_export(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    int64_t since = value_time(invocation, "since", &error);
    int64_t until = value_time(invocation, "until", &error);
    if (invocation_failed(invocation, error) || !output_attach(invocation))
        return;
    if (((const Output *)invocation_state(invocation))->path)
        invocation_progress(invocation, "Exporting the ledger");
    client_export_ledger(invocation_client(invocation), since, until,
                         &(RecordReader){on_record, on_exported, .data = invocation});
}

static void on_backed_up(void *data, const void *reply, const Error *error) {
    const Backup *backup = reply;
    if (backup)
        invocation_say(data, "Wrote %s to %s. It holds every secret, so keep it private.",
                       text_size(backup->bytes).text, backup->path);
    invocation_print_reply(data, reply, error);
}

static void ledger_backup(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    const char *path = value_engine_path(invocation, invocation_operand(invocation, 0), &error);
    if (invocation_failed(invocation, error))
        return;
    invocation_progress(invocation, "Backing up");
    client_ledger_backup(invocation_client(invocation), path, on_backed_up, invocation);
}

static void on_restored(void *data, const char *output, const Error *error) {
    if (!error)
        invocation_say(data, "%s", *output ? output : "Restored.");
    invocation_finish(data, error);
}

static void ledger_restore(Invocation *invocation) {
    Client *client = invocation_client(invocation);
    const char *flags[] = {"--restore", value_path(invocation, invocation_operand(invocation, 0)),
                           NULL};
    if (client_address(client))
        invocation_fail(invocation, ERROR_INPUT, "only the local engine can be restored from here");
    else if (!invocation_has(invocation, "yes"))
        invocation_fail(invocation, ERROR_INPUT,
                        "this puts the backup in place of every project's present state, which is "
                        "moved aside; add --yes to go ahead");
    else
        local_run_cordond(client, flags, on_restored, invocation);
}

const Action ledger_actions[] = {
    {
        "ledger verify",
        "[FILE]",
        "check the ledger, or an export of it, for tampering",
        .details = "The engine's ledger is also held to the last head seen from here, which shows "
                   "truncation and a replaced key. An export is checked without an engine. The "
                   "exit status is 1 if it does not hold.",
        .examples = "ledger verify\nledger verify january.jsonl --head head.json",
        .options = OPTIONS(
            {"head", "FILE", "hold it to this head from 'ledger head' instead"},
            {"forget-head", NULL, "start afresh from the present head, as after a restore"}),
        .traits = ACTION_OFFLINE_FILE | ACTION_WRITES_HERE,
        .run = ledger_verify,
    },
    {
        "ledger head",
        "[FILE]",
        "write the ledger's signed head, to keep somewhere else",
        .examples = "ledger head head.json",
        .options = OPTIONS(FORCE_OPTION),
        .traits = ACTION_WRITES_HERE,
        .run = ledger_head,
    },
    {
        "ledger export",
        "[FILE]",
        "write records in a form that verifies offline",
        .details = "TIME is a date, a date and time, or an age such as 24h.",
        .examples = "ledger export january.jsonl --since 2027-01-01 --until 2027-02-01",
        .options =
            OPTIONS({"since", "TIME", "start here"}, {"until", "TIME", "stop here"}, FORCE_OPTION),
        .traits = ACTION_WRITES_HERE,
        .run = ledger_export,
    },
    {
        "ledger backup",
        "FILE",
        "copy the engine's whole state while it runs",
        .examples = "ledger backup cordon.backup",
        .traits = ACTION_CHANGES,
        .run = ledger_backup,
    },
    {
        "ledger restore",
        "FILE",
        "put a backup in place of the stopped local engine's state",
        .examples = "ledger restore cordon.backup --yes",
        .traits = ACTION_CHANGES | ACTION_SHELL_ONLY | ACTION_NO_START,
        .run = ledger_restore,
    },
    {NULL},
};
