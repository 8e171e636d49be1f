// Each figure is printed as a row of a Markdown table, as docs/performance.md holds them.
#include "base/text.h"
#include "tests/bench/bench.h"

static int misses;

static NumberText figure(double value) {
    if (value >= 100)
        return text_count((gint64)(value + 0.5));
    NumberText text;
    g_snprintf(text.text, sizeof text.text, "%.3g", value);
    return text;
}

static const char *verdict(bool met) {
    misses += !met;
    return met ? "met" : "MISSED";
}

void report_comparison(Comparison row) {
    double ratio = row.more_is_better ? row.cordon / row.peer : row.peer / row.cordon;
    printf("| %s | %s %s | %s: %s | %sx | %gx, %s |\n", row.work, figure(row.cordon).text, row.unit,
           row.peer_name, figure(row.peer).text, figure(ratio).text, row.target,
           verdict(ratio >= row.target));
    fflush(stdout);
}

void report_figure(const char *work, const char *unit, double value, double most) {
    printf("| %s | %s %s | | |", work, figure(value).text, unit);
    if (most > 0)
        printf(" under %g, %s", most, verdict(value < most));
    puts(" |");
    fflush(stdout);
}

int report_misses(void) {
    return misses;
}
