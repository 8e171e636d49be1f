// What a Store is made of. For engine/store/ alone.
#pragma once

#include "engine/store/writer.h"

typedef struct Meter Meter;

struct Store {
    Loop *loop;
    char *folder;
    char *database;
    int folder_lock;
    Db *reads; // the loop's connection; each scan opens its own
    Writer *writer;
    Catalog *catalog;       // the writer's
    const Identity *signer; // the writer's
    Meter *meter;
    GArray *observers;
    StoreTap *tap;
    void *tap_data;
};

// Makes the folder, and returns a descriptor that keeps other engines out of it, or -1.
int store_lock_folder(const char *folder, Error **error);

// The counts behind traffic.h. Freeing them queues the last ones for the writer.
Meter *meter_load(Store *store);
void meter_free(Meter *meter);
// Queues the counts that are not yet on record.
void meter_flush(Meter *meter);
