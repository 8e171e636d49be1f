// Any bytes, wrapped or clipped to any width, give printable lines that fit.
#include <locale.h>
#include <stdint.h>

#include "base/text.h"
#include "views/line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const Line *line, int width) {
    g_autofree char *text = line_text(line);
    g_assert(line->width <= width);
    g_assert(g_utf8_validate(text, -1, NULL));
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        g_assert(!text_is_hidden(g_utf8_get_char(at)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    setlocale(LC_CTYPE, data[0] & 0x80 ? "C" : "C.UTF-8");
    int width = 2 + (data[0] & 0x3f);
    g_autofree char *text = g_strndup((const char *)data + 1, size - 1);
    g_autoptr(Line) line = line_of(STYLE_PLAIN, text);
    line_add(line, STYLE_DIM, text);
    g_autoptr(GPtrArray) parts = line_wrap(line, width);
    for (guint i = 0; i < parts->len; i++)
        check(parts->pdata[i], width);
    (data[0] & 0x40 ? line_clip : line_clip_start)(line, width);
    check(line, width);
    return 0;
}
