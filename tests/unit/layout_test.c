// Lines, pages, tables and the phrases that views share.
#include <locale.h>

#include "tests/support/testing.h"
#include "views/format.h"
#include "views/table.h"
#include "views/view.h"

#define assert_line(line, expected)               \
    do {                                          \
        g_autofree char *shown = line_text(line); \
        assert_string_equal(shown, expected);     \
    } while (0)

static int in_utf8(G_GNUC_UNUSED void **state) {
    return setlocale(LC_CTYPE, "C.UTF-8") ? 0 : -1;
}

static void hidden_characters_become_escapes_that_count_as_cells(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) line = line_of(STYLE_PLAIN, "a\033[2J\u200b\n\xff");
    assert_line(line, "a\\x1b[2J\\u200b\\n\\xff");
    assert_int_equal(line->width, 20);
}

static void without_utf8_everything_is_ascii(void **state) {
    setlocale(LC_CTYPE, "C");
    g_autoptr(Line) line = line_of(STYLE_PLAIN, "é");
    add_separator(line);
    add_sparkline(line, (Counts){(const int64_t[]){0, 1, 8}, 3}, 3);
    assert_line(line, "\\u00e9 | ._#");
    in_utf8(state);
}

static void clipping_never_splits_a_wide_character(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) line = line_of(STYLE_PLAIN, "日本");
    line_add(line, STYLE_DANGER, "語です");
    line_clip(line, 6);
    assert_line(line, "日本…");
    assert_int_equal(line->width, 5);
}

static void a_clipped_host_keeps_the_end_that_says_who_owns_it(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) line = line_of(STYLE_PLAIN, "api.bank.test.evil.test");
    line_clip_start(line, 12);
    assert_line(line, "…t.evil.test");
}

static char *without_spaces(const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    return g_strjoinv("", words);
}

static void wrapping_loses_nothing_at_any_width(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) line = line_of(STYLE_PLAIN, "  reach ");
    line_add(line, STYLE_DANGER, "a-very-long-name.under.some.domain.test");
    line_add(line, STYLE_DIM, " and 日本語 e\u0301  too");
    g_autofree char *whole = line_text(line), *expected = without_spaces(whole);
    for (int width = 2; width <= line->width + 1; width++) {
        g_autoptr(GPtrArray) parts = line_wrap(line, width);
        g_autoptr(Line) joined = line_new();
        for (guint i = 0; i < parts->len; i++) {
            assert_in_range(((Line *)parts->pdata[i])->width, 1, width);
            line_append(joined, parts->pdata[i]);
        }
        g_autofree char *text = line_text(joined), *kept = without_spaces(text);
        assert_string_equal(kept, expected);
    }
}

static void a_field_wraps_under_its_value(G_GNUC_UNUSED void **state) {
    g_autoptr(Page) page = page_new(26);
    page_field_text(page, "Hosts", STYLE_PLAIN, "one.test, two.test");
    assert_int_equal(page->lines->len, 2);
    assert_line(page_line(page, 0), "Hosts       one.test,");
    assert_line(page_line(page, 1), "            two.test");
}

static Line *lay_out(int width) {
    static const Column columns[] = {
        {"NAME", .min_width = 6}, {"NOTE", .optional = 1}, {"COUNT", CELL_NUMBER}, {0}};
    g_auto(Cells) cells;
    cells_init(&cells);
    line_add(cells.cell[0], STYLE_PLAIN, "legacy-feed");
    line_add(cells.cell[1], STYLE_PLAIN, "quiet");
    cells_count(&cells, 2, STYLE_PLAIN, 41);
    Table table;
    table_init(&table, columns);
    table_measure(&table, &cells);
    table_fit(&table, width);
    return table_row(&table, &cells);
}

static void a_table_clips_first_and_then_leaves_columns_out(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) wide = lay_out(80), narrow = lay_out(21), narrower = lay_out(18);
    assert_line(wide, "legacy-feed  quiet     41");
    assert_line(narrow, "legacy…  quiet     41");
    assert_line(narrower, "legacy-feed     41");
}

static void a_table_closes_gutters_where_that_saves_clipping(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) snug = lay_out(24), snugger = lay_out(23), clipped = lay_out(22);
    assert_line(snug, "legacy-feed quiet     41");
    assert_line(snugger, "legacy-feed quiet    41");
    assert_line(clipped, "legacy-…  quiet     41");
}

static void one_refusal_shows_beside_a_million(G_GNUC_UNUSED void **state) {
    g_autoptr(Line) line = line_new();
    add_sparkline(line, (Counts){(const int64_t[]){7, 7, 1, 0, 1000000}, 5}, 3);
    assert_line(line, "▁·█");
}

static void large_counts_fit_four_cells(G_GNUC_UNUSED void **state) {
    assert_string_equal(compact_count(9999).text, "9999");
    assert_string_equal(compact_count(999999).text, "999k");
    assert_string_equal(compact_count(3450000).text, "3.4M");
    assert_string_equal(compact_count(120000000).text, "120M");
}

static void only_text_that_ages_asks_for_a_redraw(G_GNUC_UNUSED void **state) {
    int64_t now = clock_wall_ms();
    g_autoptr(Line) fixed = line_new(), running = line_new();
    add_time(fixed, STYLE_PLAIN, now);
    assert_int_equal(view_take_redraw_time(), 0);
    add_countdown(running, now + 3 * MS_PER_HOUR);
    assert_line(running, "3h left");
    assert_true(view_take_redraw_time() > now);
    assert_int_equal(view_take_redraw_time(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hidden_characters_become_escapes_that_count_as_cells),
        cmocka_unit_test(without_utf8_everything_is_ascii),
        cmocka_unit_test(clipping_never_splits_a_wide_character),
        cmocka_unit_test(a_clipped_host_keeps_the_end_that_says_who_owns_it),
        cmocka_unit_test(wrapping_loses_nothing_at_any_width),
        cmocka_unit_test(a_field_wraps_under_its_value),
        cmocka_unit_test(a_table_clips_first_and_then_leaves_columns_out),
        cmocka_unit_test(one_refusal_shows_beside_a_million),
        cmocka_unit_test(large_counts_fit_four_cells),
        cmocka_unit_test(only_text_that_ages_asks_for_a_redraw),
        cmocka_unit_test(a_table_closes_gutters_where_that_saves_clipping),
    };
    return cmocka_run_group_tests(tests, in_utf8, NULL);
}
