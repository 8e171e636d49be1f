// Sends one OTLP signal over HTTP, in batches, from a bounded queue.
#pragma once

#include "base/json.h"
#include "engine/loop/loop.h"

typedef enum { SIGNAL_TRACES, SIGNAL_LOGS, SIGNAL_COUNT } Signal;
typedef struct Exporter Exporter;

// NULL, with no error, where the OTEL_* variables leave the signal off.
Exporter *exporter_new(Loop *loop, Signal signal, Error **error);
// What is still queued is not sent.
void exporter_free(Exporter *exporter);

// False, and counted as dropped, while the queue is full: ask before making a record.
bool exporter_has_room(Exporter *exporter);
// Takes the record.
void exporter_add(Exporter *exporter, json_t *record);

int64_t exporter_dropped(const Exporter *exporter);
