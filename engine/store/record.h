// One entry of the ledger's chain of changes.
#pragma once

#include <stdint.h>

// Text is never NULL in a record that the store returns; in one given to it, NULL means "".
typedef struct {
    int64_t seq;  // set by the store
    int64_t time; // set by the store
    int64_t revision;
    const char *project;
    const char *actor;
    const char *op;      // "install", "grant", "expire", "peer_approve"
    const char *summary; // one line, for `history`
    const char *detail;  // JSON with the whole change. Viewers can export it: never a secret
} Record;

typedef void RecordVisitor(const Record *record, void *data);
