// The chart above the refusals.
#include "base/clock.h"
#include "views/refusal.h"

enum {
    LABELS_WIDTH = 32,
    FEWEST_BARS = 10,
    MOST_BARS = 120,
    LINES_FOR_TALL_CHART = 4,
    TALL_CHART_HEIGHT = 3,
};

static int bars_for(int width) {
    return CLAMP(width - LABELS_WIDTH, FEWEST_BARS, MOST_BARS);
}

static void ask(Source *source) {
    client_histogram(source->client, source->view->filter, bars_for(source->view->width),
                     source_receive, source);
}

const SourceOps histogram_source = {.ask = ask, .topics = ON(TOPIC_REFUSALS), .spacing_ms = 500};

static void write_chart(const Histogram *histogram, Page *page, int height) {
    size_t shown = MIN(histogram->counts.count, (size_t)bars_for(page->width));
    size_t skipped = histogram->counts.count - shown;
    Counts counts = {histogram->counts.items + skipped, shown};
    int64_t peak = 0;
    for (size_t i = 0; i < shown; i++)
        peak = MAX(peak, counts.items[i]);
    if (peak == 0)
        return;

    g_autoptr(Line) since = line_new();
    add_time(since, STYLE_DIM, histogram->start + (int64_t)skipped * histogram->step_ms);
    for (int row = 0; row < height; row++) {
        Line *line = line_new();
        if (row == height - 1)
            line_append(line, since);
        line_pad(line, since->width + 1);
        add_chart_row(line, counts, peak, row, height);
        if (row == 0)
            line_addf(line, STYLE_DIM, " peak %s in %s", compact_count(peak).text,
                      duration_format(histogram->step_ms).text);
        page_title(page, line);
    }
}

void histogram_write(const Source *source, Page *page, int max_lines) {
    int height = max_lines >= LINES_FOR_TALL_CHART ? TALL_CHART_HEIGHT : 1;
    if (source->reply)
        write_chart(source->reply, page, height);
    // The chart can come later than the rows, and must not push them down when it does.
    while (view_count(source->view) > 0 && (int)page->lines->len < height)
        page_title(page, line_new());
}
