// Checks an export with nothing but the file.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "engine/store/export_format.h"
#include "engine/store/journal.h"
#include "engine/store/offline.h"
#include "engine/store/report.h"

// Above the largest request, and so above any record.
enum { MAX_LINE_BYTES = 128 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

typedef struct {
    const SavedHead *saved; // or NULL
    bool saved_seen;
    json_t *header;
    PublicKey key;
    Hasher *lines; // of every line so far
    Hasher *hasher;
    Hash record_tip;
    GHashTable *tips; // "PROJECT\nBUNDLE" to Hash
    GString *scratch;
    int64_t line;
    bool ended;
    Report report;
} Check;

static void take_previous(const json_t *object, Hash *tip) {
    hex_parse(json_member_text(object, "previous"), tip, sizeof *tip);
}

// Moves `tip` to the line's own hash, so that one fault is named once.
static void check_link(Check *check, const json_t *object, const Hash *computed, Hash *tip) {
    if (!hex_parse(json_member_text(object, "hash"), tip, sizeof *tip) ||
        !hash_equal(computed, tip))
        report_problem(&check->report,
                       "line %" PRId64 ": %s %lld does not match its hash: it was edited or moved, "
                       "or the one before it was removed",
                       check->line, json_member_text(object, "type"),
                       json_integer_value(json_object_get(object, "seq")));
    check->report.records++;
}

static void check_record(Check *check, const json_t *object) {
    Record record = {.seq = json_integer_value(json_object_get(object, "seq")),
                     .revision = json_integer_value(json_object_get(object, "revision")),
                     .project = json_member_text(object, "project"),
                     .actor = json_member_text(object, "actor"),
                     .op = json_member_text(object, "op"),
                     .summary = json_member_text(object, "summary"),
                     .detail = json_member_text(object, "detail")};
    const char *time = json_member_text(object, "time");
    if (time)
        timestamp_parse(time, &record.time, NULL);
    take_previous(object, &check->record_tip);
    Hash hash = journal_link(check->hasher, &check->record_tip, &record);
    check_link(check, object, &hash, &check->record_tip);
    if (!check->saved || check->saved->record.seq != record.seq)
        return;
    check->saved_seen = true;
    if (!hash_equal(&check->saved->record.hash, &check->record_tip))
        report_problem(&check->report, "record %" PRId64 " is not the one in the saved head",
                       record.seq);
}

static Hash *need_tip(Check *check, const Refusal *refusal) {
    g_autofree char *name = g_strconcat(refusal->project, "\n", refusal->bundle, NULL);
    Hash *tip = g_hash_table_lookup(check->tips, name);
    if (!tip) {
        tip = g_new0(Hash, 1);
        g_hash_table_insert(check->tips, g_steal_pointer(&name), tip);
    }
    return tip;
}

static void check_refusal(Check *check, const json_t *object) {
    Body body;
    if (!body_read_members(&body, object) || !body.refusal.project) {
        report_problem(&check->report, "line %" PRId64 " is not a whole refusal", check->line);
        return;
    }
    g_string_truncate(check->scratch, 0);
    body_pack(check->scratch, &body.refusal);
    Hash digest = body_digest(check->hasher, (Packed){check->scratch->str, check->scratch->len});
    Hash *tip = need_tip(check, &body.refusal);
    take_previous(object, tip);
    Hash hash = body_link(check->hasher, tip, &body.refusal, &digest);
    check_link(check, object, &hash, tip);
}

static void check_end(Check *check, const json_t *object) {
    check->ended = true;
    json_int_t count = json_integer_value(json_object_get(object, "records"));
    if (count != check->report.records)
        report_problem(&check->report, "the file has %" PRId64 " records, and its end says %lld",
                       check->report.records, count);
    Hash digest = hasher_finish(check->lines);
    Signature signature;
    if (!hex_parse(json_member_text(object, "signature"), &signature, sizeof signature) ||
        !signature_holds(&signature, &check->key, &digest))
        report_problem(&check->report, "the signature at the end does not fit the lines before it");
}

static bool take_header(Check *check, json_t *object) {
    const json_t *head = json_object_get(object, "head");
    if (g_strcmp0(json_member_text(object, "format"), EXPORT_FORMAT) != 0 ||
        !hex_parse(json_member_text(head, "key"), &check->key, sizeof check->key))
        return false;
    check->header = json_incref(object);
    saved_head_check_key(check->saved, &check->key, &check->report);
    const json_t *problems = json_object_get(object, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        if (json_text(json_array_get(problems, i)))
            report_problem(&check->report, "in the ledger when it was exported: %s",
                           json_text(json_array_get(problems, i)));
    return true;
}

// False where the file is no export at all.
static bool check_line(Check *check, const GString *line) {
    g_autoptr(json_t) object = json_parse(line->str, line->len, "line", NULL);
    const char *type = json_member_text(object, "type");
    if (!check->header) {
        if (!take_header(check, object))
            return false;
    } else if (check->ended) {
        report_problem(&check->report, "line %" PRId64 " follows the end", check->line);
    } else if (g_strcmp0(type, LINE_REFUSAL) == 0) {
        check_refusal(check, object);
    } else if (g_strcmp0(type, LINE_RECORD) == 0) {
        check_record(check, object);
    } else if (g_strcmp0(type, LINE_END) == 0) {
        check_end(check, object);
    } else {
        report_problem(&check->report, "line %" PRId64 " is not a record", check->line);
    }
    hasher_add(check->lines, line->str, line->len);
    hasher_add(check->lines, "\n", 1);
    return true;
}

// Without what an editor may add: a byte-order mark, and space or a carriage return at the end.
// Unlike getline(), it stops at a limit.
static bool read_line(FILE *file, GString *line) {
    g_string_truncate(line, 0);
    int byte = EOF;
    while (line->len < MAX_LINE_BYTES && (byte = getc_unlocked(file)) != EOF && byte != '\n')
        g_string_append_c(line, (char)byte);
    if (g_str_has_prefix(line->str, BYTE_ORDER_MARK))
        g_string_erase(line, 0, strlen(BYTE_ORDER_MARK));
    while (line->len > 0 && g_ascii_isspace(line->str[line->len - 1]))
        g_string_truncate(line, line->len - 1);
    return byte != EOF || line->len > 0;
}

static json_t *conclude(Check *check) {
    if (!check->ended)
        report_problem(&check->report, "the file was cut short: it has no signed end");
    if (check->saved && !check->saved_seen)
        report_not_proved(&check->report,
                          "that it continues the saved head: record %" PRId64 " is not in it",
                          check->saved->record.seq);
    report_not_proved(&check->report,
                      "anything outside the exported period, or pruned before the export");
    report_not_proved(&check->report, "anything against someone who can read the signing key");
    return report_json(&check->report, json_incref(json_object_get(check->header, "head")));
}

static json_t *check_file(Check *check, FILE *file, const char *path, Error **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (check->line = 1; read_line(file, line); check->line++)
        if (line->len > 0 && !check_line(check, line))
            break;
    if (ferror(file))
        error_set_errno(error, ERROR_INPUT, "cannot read %s", path);
    else if (!check->header)
        error_set(error, ERROR_INPUT,
                  "%s is not a ledger export: it must begin with a header of format " EXPORT_FORMAT,
                  path);
    else
        return conclude(check);
    return NULL;
}

json_t *export_verify(const char *path, const json_t *head, Error **error) {
    SavedHead saved;
    if (head && !saved_head_parse(&saved, head, error))
        return NULL;
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file) {
        error_set_errno(error, ERROR_INPUT, "cannot open %s", path);
        return NULL;
    }
    g_autoptr(Hasher) lines = hasher_new();
    g_autoptr(Hasher) hasher = hasher_new();
    g_autoptr(GHashTable) tips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Check check = {.saved = head ? &saved : NULL,
                   .lines = lines,
                   .hasher = hasher,
                   .tips = tips,
                   .scratch = scratch,
                   .report = report_new()};
    hasher_add_text(lines, EXPORT_FORMAT);
    json_t *report = check_file(&check, file, path, error);
    json_decref(check.header);
    report_clear(&check.report);
    return report;
}
