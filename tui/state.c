#include "tui/state.h"

#include "tui/navigate.h"

void console_show(Console *console, const char *title, DialogOptions options) {
    options.kind = DIALOG_READ;
    options.title = line_of(STYLE_STRONG, title);
    console->dialog = dialog_new(&options);
}

void console_notice(Console *console, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    line_free(console->notice);
    console->notice = line_of(style, text);
    console->stale = true;
}

void console_add_key(const Console *console, Line *line, const char *command) {
    g_autofree char *key = keymap_keys_for(console->keymap, navigate_class(console), command, 1);
    if (key)
        line_add(line, STYLE_ACCENT, key);
    else
        line_addf(line, STYLE_ACCENT, ":%s", command);
}

void console_offer(Console *console, const char *command, const char *purpose) {
    line_add(console->notice, STYLE_PLAIN, "  ");
    console_add_key(console, console->notice, command);
    line_addf(console->notice, STYLE_PLAIN, " %s", purpose);
}
