// The key-value spaces behind the key-value nodes: one for each bundle of each project.
#pragma once

#include "engine/store/store.h"

enum {
    KV_MAX_KEY_BYTES = 1024,
    KV_MAX_SPACE_BYTES = 64 << 20,
};

typedef enum { KV_GET, KV_PUT, KV_DELETE } KvVerb;

typedef struct {
    KvVerb verb;
    const char *project;
    const char *bundle; // NULL for the project's own space
    const char *key;
    const char *value; // KV_PUT: JSON text
    int64_t ttl_ms;    // KV_PUT: 0 keeps the entry for ever
} KvRequest;

// All of it belongs to the store.
typedef struct {
    const Error *error; // ERROR_LIMIT for a full space or a long key
    bool existed;       // before the request
    const char *value;  // KV_GET: NULL where absent
} KvResult;

typedef void KvDone(const KvResult *result, void *data);

// Copies the request. Requests apply in order, each atomically, and are answered once durable.
void store_kv(Store *store, const KvRequest *request, KvDone *done, void *data);

// Empties a bundle's space, once the disk allows.
void store_kv_discard(Store *store, const char *project, const char *bundle);
