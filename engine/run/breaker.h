// For each bundle: how many of its calls are in progress, and whether it keeps breaching limits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// This many breaches within the window open the breaker.
enum { BREAKER_BREACHES = 8, BREAKER_WINDOW_MS = 10000, BREAKER_OPEN_MS = 5000 };

typedef struct Breakers Breakers;

typedef struct {
    int64_t running;
    int64_t breaches[BREAKER_BREACHES]; // the times of the latest, as a ring
    uint64_t breach_count;
    int64_t open_until;
} Breaker;

Breakers *breakers_new(void);
void breakers_free(Breakers *breakers);

// Made on first use, and owned by `breakers`. A NULL bundle stands for the project's own code.
Breaker *breaker_of(Breakers *breakers, const char *project, const char *bundle);

// Times are by the steady clock.
void breaker_count_breach(Breaker *breaker, int64_t now);
// The milliseconds left; 0 where the breaker is closed.
int64_t breaker_open_for(const Breakers *breakers, const char *project, const char *bundle,
                         int64_t now);
