// A wake-up at a time of day, which neither a suspended machine nor a clock set back puts off.
#pragma once

#include "base/error.h"
#include "engine/loop/loop.h"

typedef struct Alarm Alarm;

Alarm *alarm_new(Loop *loop, LoopCall *ring, void *data, Error **error);
void alarm_free(Alarm *alarm);

// The wall clock; but while the alarm is set, it never runs slower than time itself.
int64_t alarm_now(Alarm *alarm);
// Rings once, when alarm_now() reaches `time`; 0 for never.
void alarm_set(Alarm *alarm, int64_t time);
