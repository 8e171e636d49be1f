#include "base/clock.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define LONGEST_DURATION (3650 * MS_PER_DAY)

// Largest first. The first name is the one printed.
static const struct {
    int64_t ms;
    const char *names[6];
} units[] = {
    {MS_PER_DAY, {"d", "day", "days"}},
    {MS_PER_HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {MS_PER_MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {MS_PER_SECOND, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms"}},
};

int64_t clock_wall_ms(void) {
    return g_get_real_time() / 1000;
}

int64_t clock_steady_ms(void) {
    return g_get_monotonic_time() / 1000;
}

TimeText timestamp_format(int64_t ms) {
    // Records come in runs within one second, and strftime is most of the cost of printing one.
    static _Thread_local TimeText last;
    static _Thread_local time_t last_second = -1;
    static _Thread_local size_t length;
    ms = MAX(ms, 0);
    time_t second = ms / 1000;
    if (second != last_second) {
        struct tm parts = {0};
        gmtime_r(&second, &parts);
        length = strftime(last.text, sizeof last.text, "%Y-%m-%dT%H:%M:%S.000Z", &parts);
        last_second = second;
    }
    TimeText result = last;
    for (size_t digit = 0; digit < 3; digit++, ms /= 10)
        result.text[length - 2 - digit] = (char)('0' + ms % 10);
    return result;
}

bool timestamp_parse(const char *text, int64_t *ms, Error **error) {
    g_autofree char *full = g_strstrip(g_ascii_strup(text, -1));
    if (strlen(full) == strlen("2027-01-02")) {
        g_autofree char *date = full;
        full = g_strconcat(date, "T00:00:00", NULL);
    }
    // Reading the local zone costs a file, which a time in UTC does not need.
    g_autoptr(GTimeZone) local = g_str_has_suffix(full, "Z") ? NULL : g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, local);
    if (!time)
        return error_set(error, ERROR_INPUT,
                         "'%s' is not a time; write it like 2027-01-02 or 2027-01-02T15:04:05Z",
                         text);
    *ms = g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;
    return true;
}

static int64_t unit_named(const char *name, size_t length) {
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        for (const char *const *known = units[i].names; *known; known++)
            if (strlen(*known) == length && g_ascii_strncasecmp(name, *known, length) == 0)
                return units[i].ms;
    return 0;
}

bool duration_parse(const char *text, int64_t *ms, Error **error) {
    static const char spaces[] = " \t\r\n";
    double total = 0;
    const char *next = text + strspn(text, spaces);
    do {
        size_t digits = strspn(next, G_CSET_DIGITS ".");
        g_autofree char *number = g_strndup(next, digits);
        char *rest = NULL;
        double count = g_ascii_strtod(number, &rest);
        next += digits + strspn(next + digits, spaces);
        size_t letters = strspn(next, G_CSET_a_2_z G_CSET_A_2_Z);
        int64_t unit = unit_named(next, letters);
        if (digits == 0 || *rest || unit == 0)
            return error_set(error, ERROR_INPUT,
                             "'%s' is not a duration; give a number and a unit, such as 30s, 10m, "
                             "1h or 2d",
                             text);
        total += count * (double)unit;
        next += letters + strspn(next + letters, spaces);
    } while (*next);
    if (total < 1 || total > (double)LONGEST_DURATION)
        return error_set(error, ERROR_INPUT, "the duration '%s' is not between 1ms and ten years",
                         text);
    *ms = (int64_t)(total + 0.5);
    return true;
}

TimeText duration_format(int64_t ms) {
    TimeText result = {"0s"};
    size_t length = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units) && ms > 0; ms %= units[i++].ms)
        if (ms >= units[i].ms)
            length += g_snprintf(result.text + length, sizeof result.text - length, "%" PRId64 "%s",
                                 ms / units[i].ms, units[i].names[0]);
    return result;
}

TimeText duration_format_short(int64_t ms) {
    size_t i = 0;
    while (ms < units[i].ms && units[i].ms > MS_PER_SECOND)
        i++;
    return duration_format(ms - ms % units[i].ms);
}
