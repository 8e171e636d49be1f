#include "views/format.h"

#include <time.h>

#include "base/clock.h"
#include "views/view.h"

enum { SHORT_DIGEST = sizeof "sha256:" - 1 + 12, BAR_STEPS = 8 };

void add_counted(Line *line, Style style, int64_t count, const char *noun) {
    line_addf(line, style, "%s %s%s", text_count(count).text, noun, count == 1 ? "" : "s");
}

NumberText compact_count(int64_t count) {
    NumberText out;
    if (count < 10000)
        g_snprintf(out.text, sizeof out.text, "%d", (int)count);
    else if (count < 1000000)
        g_snprintf(out.text, sizeof out.text, "%dk", (int)(count / 1000));
    else if (count < 10000000)
        g_snprintf(out.text, sizeof out.text, "%d.%dM", (int)(count / 1000000),
                   (int)(count / 100000 % 10));
    else
        g_snprintf(out.text, sizeof out.text, "%" G_GINT64_FORMAT "M", count / 1000000);
    return out;
}

void add_list(Line *line, Style style, Strings list) {
    for (size_t i = 0; i < list.count; i++)
        line_addf(line, style, "%s%s", i ? ", " : "", list.items[i]);
}

void add_separator(Line *line) {
    if (line->width > 0)
        line_add(line, STYLE_DIM, glyphs()->separator);
}

void add_digest(Line *line, const char *digest) {
    line_addf(line, STYLE_DIM, "%.*s", SHORT_DIGEST, or_else(digest, "no digest"));
}

static struct tm local_time(int64_t ms) {
    struct tm parts = {0};
    localtime_r(&(time_t){ms / MS_PER_SECOND}, &parts);
    return parts;
}

void add_time(Line *line, Style style, int64_t time) {
    struct tm then = local_time(time), now = local_time(clock_wall_ms());
    TimeText out;
    if (then.tm_year != now.tm_year)
        strftime(out.text, sizeof out.text, "%F %R", &then);
    else if (then.tm_yday != now.tm_yday)
        strftime(out.text, sizeof out.text, "%m-%d %R", &then);
    else
        strftime(out.text, sizeof out.text, "%T", &then);
    line_add(line, style, out.text);
}

void add_date_and_time(Line *line, Style style, int64_t time) {
    struct tm then = local_time(time);
    TimeText out;
    strftime(out.text, sizeof out.text, "%F %T", &then);
    line_add(line, style, out.text);
}

void add_deadline(Line *line, int64_t deadline) {
    line_add(line, STYLE_ACCENT, "  until ");
    add_time(line, STYLE_ACCENT, deadline);
}

static int64_t redraw_time;

int64_t view_take_redraw_time(void) {
    int64_t time = redraw_time;
    redraw_time = 0;
    return time;
}

// On the clock's next whole second, minute or hour, so that many rows share one redraw.
static void redraw_on_next(int64_t unit) {
    int64_t time = (clock_wall_ms() / unit + 1) * unit;
    if (redraw_time == 0 || time < redraw_time)
        redraw_time = time;
}

void add_age(Line *line, Style style, int64_t time) {
    int64_t age = clock_wall_ms() - time;
    line_addf(line, style, "%s ago", age < MS_PER_SECOND ? "0s" : duration_format_short(age).text);
    redraw_on_next(age < MS_PER_MINUTE ? MS_PER_SECOND
                   : age < MS_PER_DAY  ? MS_PER_MINUTE
                                       : MS_PER_HOUR);
}

void add_countdown(Line *line, int64_t deadline) {
    int64_t left = deadline - clock_wall_ms();
    if (left <= 0) {
        line_add(line, STYLE_WARNING, "ending");
        return;
    }
    int64_t unit = left <= MS_PER_HOUR + MS_PER_MINUTE ? MS_PER_SECOND : MS_PER_MINUTE;
    line_addf(line, STYLE_WARNING, "%s left",
              duration_format((left + unit - 1) / unit * unit).text);
    redraw_on_next(unit);
}

void add_chart_row(Line *line, Counts counts, int64_t peak, int row, int height) {
    for (size_t i = 0; i < counts.count; i++) {
        // Any count above zero shows, however small beside the peak.
        double share = peak > 0 ? (double)counts.items[i] / (double)peak : 0;
        int steps = counts.items[i] > 0 ? MAX((int)(share * height * BAR_STEPS), 1) : 0;
        int in_row = steps - (height - 1 - row) * BAR_STEPS;
        if (steps == 0 && row == height - 1)
            line_add(line, STYLE_DIM, glyphs()->no);
        else
            line_add(line, STYLE_ACCENT, glyphs()->bars[CLAMP(in_row, 0, BAR_STEPS)]);
    }
}

void add_sparkline(Line *line, Counts counts, int width) {
    size_t bars = MIN(counts.count, (size_t)width);
    Counts latest = {counts.items + counts.count - bars, bars};
    int64_t peak = 0;
    for (size_t i = 0; i < bars; i++)
        peak = MAX(peak, latest.items[i]);
    if (peak > 0)
        add_chart_row(line, latest, peak, 0, 1);
}

static const struct {
    const char *title, *meaning;
} capability_words[CAPABILITY_COUNT] = {
    [CAPABILITY_NETWORK] = {"Network", "makes requests to other machines"},
    [CAPABILITY_FILESYSTEM] = {"Filesystem", "may read or write files"},
    [CAPABILITY_DATABASE] = {"Database", "reads or writes stored data"},
    [CAPABILITY_CREDENTIAL] = {"Credential", "may use a stored credential"},
    [CAPABILITY_PROCESS] = {"Process", "runs code"},
};

const char *capability_title(Capability capability) {
    return capability_words[capability].title;
}

const char *capability_meaning(Capability capability) {
    return capability_words[capability].meaning;
}

void add_capabilities(Line *line, Style style, CapabilitySet set) {
    const char *names[CAPABILITY_COUNT];
    size_t count = 0;
    for (int i = 0; i < CAPABILITY_COUNT; i++)
        if (set.has[i])
            names[count++] = capability_names[i];
    if (count > 0)
        add_list(line, style, (Strings){names, count});
    else
        line_add(line, STYLE_DIM, "nothing");
}

void add_more(Line *line, size_t shown, size_t count) {
    if (count > shown)
        line_addf(line, STYLE_DIM, " and %zu more", count - shown);
}

Line *more_line(size_t count) {
    Line *line = line_new();
    line_addf(line, STYLE_DIM, "and %s more", text_count((int64_t)count).text);
    return line;
}

void page_field_joined(Page *page, const char *label, Style style, Strings list) {
    if (list.count == 0)
        return;
    Line *line = line_new();
    add_list(line, style, list);
    page_field(page, label, line);
}

void page_field_changes(Page *page, const char *label, ChangeList changes) {
    for (size_t i = 0; i < changes.count; i++) {
        g_autofree char *command = change_command(&changes.items[i]);
        page_field(page, i == 0 ? label : NULL, line_of(STYLE_ACCENT, command));
    }
}

char *command_text(const char *const *words) {
    GString *text = g_string_new(NULL);
    for (int i = 0; words[i]; i++) {
        g_autofree char *word = text_shell_word(words[i]);
        g_string_append_printf(text, "%s%s", i ? " " : "", word);
    }
    return g_string_free(text, FALSE);
}

void page_suggest(Page *page, const char *purpose, const char *command) {
    page_gap(page);
    page_addf(page, STYLE_PLAIN, "%s:", purpose);
    page_hang(page, line_of(STYLE_PLAIN, "  "), line_of(STYLE_ACCENT, command));
}
