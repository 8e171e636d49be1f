// Prints an SVG of the real console on the demo, for the README.
#include <string.h>

#include "tests/support/screen.h"
#include "tests/support/testing.h"

#define PAPER "#16181d"
#define INK "#d7dae0"
enum { COLUMNS = 100, ROWS = 24, CELL_WIDTH = 9, CELL_HEIGHT = 19, MARGIN = 12 };

// xterm's 256 colours: eight named ones twice, a cube of six levels, and greys.
static char *colour_text(int index) {
    static const char *const named[] = {"#000000", "#e05561", "#8cc265", "#d18f52",
                                        "#4aa5f0", "#c162de", "#42b3c2", INK};
    static const int levels[] = {0, 95, 135, 175, 215, 255};
    if (index < 16)
        return g_strdup(index < 0 ? INK : named[index % 8]);
    if (index >= 232)
        return g_strdup_printf("#%06x", (8 + (index - 232) * 10) * 0x010101);
    index -= 16;
    return g_strdup_printf("#%02x%02x%02x", levels[index / 36], levels[index / 6 % 6],
                           levels[index % 6]);
}

// Prints the cells from `column` that share its look, and returns how many. The run is
// given its length, since the reader's font has a width of its own.
static int print_run(const Screen *screen, int column, int row) {
    ScreenCell first = screen_cell(screen, column, row);
    g_autoptr(GString) text = g_string_new(NULL);
    int count = 0;
    for (; column + count < COLUMNS; count++) {
        ScreenCell cell = screen_cell(screen, column + count, row);
        if (cell.colour != first.colour || cell.bold != first.bold || cell.reverse != first.reverse)
            break;
        g_string_append_unichar(text, MAX(cell.character, ' '));
    }
    g_autofree char *colour = colour_text(first.colour);
    g_autofree char *escaped = g_markup_escape_text(text->str, -1);
    int y = MARGIN + row * CELL_HEIGHT;
    if (first.reverse)
        printf("<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n",
               MARGIN + column * CELL_WIDTH, y, count * CELL_WIDTH, CELL_HEIGHT, colour);
    if (text->str[strspn(text->str, " ")])
        printf("<text x='%d' y='%d' textLength='%d' fill='%s'%s>%s</text>\n",
               MARGIN + column * CELL_WIDTH, y + 14, count * CELL_WIDTH,
               first.reverse ? PAPER : colour, first.bold ? " font-weight='bold'" : "", escaped);
    return count;
}

int main(void) {
    g_setenv("CMOCKA_TEST_ABORT", "1", TRUE);
    g_autofree char *program = built_program("cordon");
    g_autoptr(Screen) screen = screen_start(
        &(ScreenOptions){(const char *const[]){program, "demo", NULL}, NULL, COLUMNS, ROWS});
    screen_wait_for_pattern(screen, "REFUSED +12 refused");
    printf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-size='15' "
           "font-family='DejaVu Sans Mono, Menlo, Consolas, monospace' xml:space='preserve'>\n"
           "<rect width='100%%' height='100%%' rx='8' fill='" PAPER "'/>\n",
           COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN);
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS;)
            column += print_run(screen, column, row);
    puts("</svg>");
    screen_type(screen, "q");
    return screen_wait_for_exit(screen) != 0;
}
