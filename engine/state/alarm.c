#include "engine/state/alarm.h"

#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "engine/store/commit.h"

// Its one row is written when the alarm is set, so that the next engine can keep the same time.
#define CLOCK_TABLE "clock"

enum { NS_PER_MS = 1000000, BOOT_ID_LIMIT = 256 };

struct Alarm {
    Store *store;
    char *boot_id; // tells this start of the machine from any other; NULL where it is hidden
    int fd;
    struct event *event;
    LoopCall *ring;
    void *data;
    bool is_set;
    bool is_stored; // with this boot's uptime
    int64_t boot;   // when the machine started, by the latest that the wall clock has implied
};

// Unlike the steady clock, this one counts the time spent suspended.
static int64_t uptime_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * MS_PER_SECOND + time.tv_nsec / NS_PER_MS;
}

static void on_timer(evutil_socket_t fd, short events, void *data) {
    (void)events;
    Alarm *alarm = data;
    uint64_t expirations;
    if (read(fd, &expirations, sizeof expirations) > 0)
        alarm->ring(alarm->data);
}

// Until the machine restarts, its uptime tells exactly how long the engine was stopped.
static bool recall(G_GNUC_UNUSED const char *project, G_GNUC_UNUSED const char *key,
                   const char *value, void *data, G_GNUC_UNUSED Error **error) {
    Alarm *alarm = data;
    g_autoptr(json_t) row = json_parse(value, strlen(value), CLOCK_TABLE, NULL);
    bool same_boot =
        alarm->boot_id && g_strcmp0(json_member_text(row, "boot_id"), alarm->boot_id) == 0;
    int64_t uptime = same_boot ? json_integer_value(json_object_get(row, "uptime")) : uptime_ms();
    alarm->boot = MAX(alarm->boot, json_integer_value(json_object_get(row, "time")) - uptime);
    alarm->is_stored = same_boot;
    return true;
}

static void remember(Alarm *alarm) {
    Commit *commit = commit_new();
    if (alarm->is_set) {
        json_int_t now = alarm_now(alarm);
        g_autoptr(json_t) row = json_pack("{s:I, s:I, s:s?}", "time", now, "uptime",
                                          now - alarm->boot, "boot_id", alarm->boot_id);
        g_autofree char *value = json_format(row);
        commit_put(commit, CLOCK_TABLE, NULL, NULL, value);
    } else {
        commit_delete(commit, CLOCK_TABLE, NULL, NULL);
    }
    store_commit(alarm->store, commit, COMMIT_OR_DROP, NULL, NULL);
    alarm->is_stored = alarm->is_set;
}

Alarm *alarm_new(Loop *loop, Store *store, LoopCall *ring, void *data, Error **error) {
    int fd = timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, ERROR_FAILED, "cannot make the expiry timer");
        return NULL;
    }
    Alarm *alarm = g_new(Alarm, 1);
    *alarm = (Alarm){
        .store = store,
        .boot_id = file_read_text("/proc/sys/kernel/random/boot_id", BOOT_ID_LIMIT, NULL),
        .fd = fd,
        .ring = ring,
        .data = data,
        .is_set = true,
        .boot = store_latest_time(store) - uptime_ms(),
    };
    alarm->event = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_timer, alarm);
    event_add(alarm->event, NULL);
    if (store_each_row(store, CLOCK_TABLE, recall, alarm, error))
        return alarm;
    alarm_free(alarm);
    return NULL;
}

void alarm_free(Alarm *alarm) {
    if (alarm->is_set && alarm->is_stored)
        remember(alarm);
    g_free(alarm->boot_id);
    event_free(alarm->event);
    close(alarm->fd);
    g_free(alarm);
}

int64_t alarm_now(Alarm *alarm) {
    int64_t wall = clock_wall_ms(), uptime = uptime_ms();
    alarm->boot = alarm->is_set ? MAX(alarm->boot, wall - uptime) : wall - uptime;
    return alarm->boot + uptime;
}

void alarm_set(Alarm *alarm, int64_t time) {
    int64_t now = alarm_now(alarm);
    // A wait of zero would disarm the timer.
    int64_t wait = time ? MAX(time - now, 1) : 0;
    struct itimerspec when = {.it_value = {wait / MS_PER_SECOND, wait % MS_PER_SECOND * NS_PER_MS}};
    timerfd_settime(alarm->fd, 0, &when, NULL);
    alarm->is_set = time != 0;
    if (alarm->is_set != alarm->is_stored)
        remember(alarm);
}
