// The ledger as evidence: its head, verification, export and backup. Each blocks, so it belongs on
// a pool thread, after store_seal(). `cancelled` may be NULL.
#pragma once

#include <stdatomic.h>

#include "base/json.h"
#include "engine/store/period.h"
#include "engine/store/store.h"

// With `at` above 0 it adds `hash_at`, the hash of that record, for whoever holds an earlier head.
json_t *store_head(Store *store, int64_t at, Error **error);

// A ledger with faults gives a report that names them, not an error. `head` may be NULL.
json_t *store_verify(Store *store, const json_t *head, const atomic_bool *cancelled, Error **error);

// To a new file, with the signing key. Returns its size, or -1.
int64_t store_backup(Store *store, const char *path, Error **error);

// JSON Lines of one moment's ledger, signed at the end, for export_verify().
typedef struct Export Export;

Export *export_open(Store *store, Period period, const atomic_bool *cancelled, Error **error);
void export_free(Export *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Export, export_free)

typedef enum { EXPORT_MORE, EXPORT_ENDED, EXPORT_FAILED } ExportState;

// Appends the next lines, which may be none.
ExportState export_read(Export *export, GString *out, Error **error);
