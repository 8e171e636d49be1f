#include "engine/store/report.h"

#include <string.h>

#include "base/text.h"
#include "engine/store/journal.h"

enum { MAX_PROBLEMS_NAMED = 20 };

Report report_new(void) {
    return (Report){.problems = json_array(), .not_proved = json_array()};
}

void report_clear(Report *report) {
    json_decref(report->problems);
    json_decref(report->not_proved);
}

G_GNUC_PRINTF(2, 0) static void add_sentence(json_t *list, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    json_array_append_new(list, json_of_text(text));
}

void report_problem(Report *report, const char *format, ...) {
    if (++report->problem_count > MAX_PROBLEMS_NAMED)
        return;
    va_list arguments;
    va_start(arguments, format);
    add_sentence(report->problems, format, arguments);
    va_end(arguments);
}

void report_not_proved(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_sentence(report->not_proved, format, arguments);
    va_end(arguments);
}

json_t *report_json(const Report *report, json_t *head) {
    json_t *problems = json_copy(report->problems);
    int64_t unnamed = report->problem_count - MAX_PROBLEMS_NAMED;
    if (unnamed > 0)
        json_array_append_new(problems, json_sprintf("and %s more", text_count(unnamed).text));
    return json_pack("{sb sI so sO so?}", "ok", report->problem_count == 0, "records",
                     (json_int_t)report->records, "problems", problems, "not_proved",
                     report->not_proved, "head", head);
}

bool saved_head_parse(SavedHead *head, const json_t *json, Error **error) {
    if (json_is_object(json_object_get(json, "head")))
        json = json_object_get(json, "head");
    const json_t *chain = json_array_get(json_object_get(json, "chains"), 0);
    Signature signature;
    head->record.seq = json_integer_value(json_object_get(chain, "seq"));
    if (head->record.seq < 1 || head->record.seq == INT64_MAX ||
        !hex_parse(json_member_text(chain, "hash"), &head->record.hash, sizeof(Hash)) ||
        !hex_parse(json_member_text(json, "key"), &head->key, sizeof head->key) ||
        !hex_parse(json_member_text(json, "signature"), &signature, sizeof signature))
        return error_set(error, ERROR_INPUT,
                         "head: it needs the key, chains and signature of a ledger head");
    return signature_holds(&signature, &head->key, &head->record.hash) ||
           error_set(error, ERROR_INPUT, "head: its signature does not fit its key and hash");
}

void saved_head_check_key(const SavedHead *head, const PublicKey *key, Report *report) {
    if (!head)
        report_not_proved(report,
                          "that the key is the original one: compare with a head saved elsewhere");
    else if (memcmp(&head->key, key, sizeof *key) != 0)
        report_problem(report, "the key was replaced: it is %s, and the saved head has %s",
                       HEX(*key), HEX(head->key));
}

json_t *head_read(Db *db, const PublicKey *key) {
    Checkpoint checkpoint = journal_last_checkpoint(db);
    g_autoptr(Rows) rows = db_query(db, "SELECT * FROM record ORDER BY seq DESC", NULL);
    SignedRecord last = db_next(db, rows) ? journal_read(rows) : (SignedRecord){0};
    return json_pack("{ss s[{ss sI ss} {ss sI ss}] so ss}", "key", HEX(*key), "chains", "name",
                     "changes", "seq", (json_int_t)last.record.seq, "hash", HEX(last.hash), "name",
                     "refusals", "seq", (json_int_t)checkpoint.refusal_seq, "hash",
                     HEX(checkpoint.sources), "time", json_of_time(last.record.time), "signature",
                     HEX(last.signature));
}
