#include "engine/policy/schedule.h"

Schedule *schedule_new(const char *name, const char *kind, int64_t every_ms, const json_t *input,
                       const json_t *config) {
    Schedule *schedule = g_atomic_rc_box_new(Schedule);
    *schedule = (Schedule){
        .name = g_strdup(name),
        .kind = g_strdup(kind),
        .every_ms = every_ms,
        .input = json_incref((json_t *)input),
        .config = json_incref((json_t *)config),
    };
    return schedule;
}

Schedule *schedule_ref(const Schedule *schedule) {
    return g_atomic_rc_box_acquire((Schedule *)schedule);
}

static void schedule_clear(void *data) {
    Schedule *schedule = data;
    g_free(schedule->name);
    g_free(schedule->kind);
    json_decref(schedule->input);
    json_decref(schedule->config);
}

void schedule_unref(Schedule *schedule) {
    if (schedule)
        g_atomic_rc_box_release_full(schedule, schedule_clear);
}
