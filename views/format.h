// Small phrases and charts that several views share.
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "views/page.h"

static inline const char *or_else(const char *text, const char *fallback) {
    return text && *text ? text : fallback;
}

// "1 bundle", "1,200 bundles".
void add_counted(Line *line, Style style, int64_t count, const char *noun);
// At most four cells: "9999", "12k", "3.4M".
NumberText compact_count(int64_t count);
// Separated by commas.
void add_list(Line *line, Style style, Strings list);
// The separator, unless the line is still empty.
void add_separator(Line *line);
// "sha256:9f2bc14a07d3".
void add_digest(Line *line, const char *digest);

// Local time: "14:03:27" today, and with the date before that.
void add_time(Line *line, Style style, int64_t time);
// "2027-01-02 14:03:27", in local time.
void add_date_and_time(Line *line, Style style, int64_t time);
// "  until 14:03:27".
void add_deadline(Line *line, int64_t deadline);
// "3s ago" and "9m41s left". Both set the redraw time.
void add_age(Line *line, Style style, int64_t time);
void add_countdown(Line *line, int64_t deadline);

// A bar for each of the last `width` counts; nothing if they are all zero.
void add_sparkline(Line *line, Counts counts, int width);
// Row `row` (0 is the top) of a chart `height` rows high, whose highest bar is `peak`.
void add_chart_row(Line *line, Counts counts, int64_t peak, int row, int height);

// Capitalised: "Network".
const char *capability_title(Capability capability);
// What a bundle that holds it does: "runs code".
const char *capability_meaning(Capability capability);
// In lower case, or "nothing".
void add_capabilities(Line *line, Style style, CapabilitySet set);
// " and 3 more", where fewer are shown than there are.
void add_more(Line *line, size_t shown, size_t count);
// "and 3 more", as a new line.
Line *more_line(size_t count);
// The items separated by commas; none adds nothing.
void page_field_joined(Page *page, const char *label, Style style, Strings list);
// The commands that make these changes, one under another.
void page_field_changes(Page *page, const char *label, ChangeList changes);
// `words` as they would be typed in a shell, as a new string.
char *command_text(const char *const *words);
// An empty view's advice: what it does, and the command that does it.
void page_suggest(Page *page, const char *purpose, const char *command);
