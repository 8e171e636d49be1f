#include "engine/state/alarm.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"

enum { NS_PER_MS = 1000000 };

struct Alarm {
    int fd;
    struct event *event;
    LoopCall *ring;
    void *data;
    bool is_set;
    int64_t boot; // when the machine started, by the latest that the wall clock has implied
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

Alarm *alarm_new(Loop *loop, LoopCall *ring, void *data, Error **error) {
    int fd = timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, ERROR_FAILED, "cannot make the expiry timer");
        return NULL;
    }
    Alarm *alarm = g_new(Alarm, 1);
    *alarm = (Alarm){.fd = fd, .ring = ring, .data = data};
    alarm->event = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_timer, alarm);
    event_add(alarm->event, NULL);
    return alarm;
}

void alarm_free(Alarm *alarm) {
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
}
