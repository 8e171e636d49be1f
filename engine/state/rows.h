// Policies as the store keeps them: a row for each entry, so that a change writes only its own.
#pragma once

#include "engine/policy/preview.h"
#include "engine/store/commit.h"

// An array that owns every stored Policy. Each package is checked against its digest.
GPtrArray *rows_load(Store *store, const Platform *platform, Error **error);

// The rows, the new packages and the ledger's records that a preview amounts to.
Commit *rows_commit(const Preview *preview, const char *actor);
