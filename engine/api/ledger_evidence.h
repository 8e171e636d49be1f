// The routes under /v1/ledger. Each signs a checkpoint, and then works on a pool thread.
#pragma once

#include "engine/api/api.h"

void ledger_get_head(Request *request);
void ledger_post_verify(Request *request);
void ledger_post_backup(Request *request);
void ledger_get_export(Request *request);
