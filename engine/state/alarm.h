// A wake-up at a time of day, which neither a suspended machine nor a clock set back puts off.
#pragma once

#include "engine/store/store.h"

typedef struct Alarm Alarm;

// It starts as if set, at no earlier a time than the store knows to have passed.
Alarm *alarm_new(Loop *loop, Store *store, LoopCall *ring, void *data, Error **error);
void alarm_free(Alarm *alarm);

// The wall clock; but while the alarm is set, it never runs slower than time itself.
int64_t alarm_now(Alarm *alarm);
// Rings once, when alarm_now() reaches `time`; 0 for never.
void alarm_set(Alarm *alarm, int64_t time);
