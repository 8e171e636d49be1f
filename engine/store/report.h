// What a verification found, and the saved head that it may compare with.
#pragma once

#include "engine/store/catalog.h"

typedef struct {
    int64_t records; // of every kind, refusals too
    int64_t problem_count;
    json_t *problems; // the first few
    json_t *not_proved;
} Report;

Report report_new(void);
void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

void report_problem(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
void report_not_proved(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Takes `head`.
json_t *report_json(const Report *report, json_t *head);

typedef struct {
    PublicKey key;
    Link record;
} SavedHead;

// From a head, or from a report that holds one. Its signature must hold.
bool saved_head_parse(SavedHead *head, const json_t *json, Error **error);
// Reports a key that is not the saved one, or that there is no head to tell.
void saved_head_check_key(const SavedHead *head, const PublicKey *key, Report *report);

// The head of the ledger in `db`, as JSON.
json_t *head_read(Db *db, const PublicKey *key);
