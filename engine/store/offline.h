// What is done with a store's files while no engine serves them.
#pragma once

#include "base/json.h"

// Puts a backup in place of the store in `folder`. What was there moves to FOLDER.replaced-*.
bool store_restore(const char *folder, const char *backup, Error **error);

// Checks a file from `ledger export`, giving a report like that of POST /v1/ledger/verify.
// `head`, which may be NULL, is one from GET /v1/ledger/head, and pins the key.
json_t *export_verify(const char *path, const json_t *head, Error **error);
