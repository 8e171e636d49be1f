#include "tui/result.h"

static Page *copy_page(const Page *page, int width) {
    Page *copy = page_new(width);
    for (guint i = 0; i < page->lines->len; i++)
        page_add(copy, line_copy(page_line(page, i)));
    return copy;
}

void result_forget(Console *console) {
    g_clear_pointer(&console->result, page_free);
    g_clear_pointer(&console->result_title, g_free);
}

void result_keep(Console *console, const char *title, const Page *page) {
    result_forget(console);
    console->result_title = g_strdup(title);
    console->result = copy_page(page, page->width);
}

static Page *render(void *page, int width) {
    return copy_page(page, width);
}

// The dialog has its own copy, since another command may finish while it is open.
void result_show(Console *console) {
    if (console->result)
        console_show(console, console->result_title,
                     (DialogOptions){.render = render,
                                     .data = copy_page(console->result, console->result->width),
                                     .destroy = (GDestroyNotify)page_free});
    else
        console_notice(console, STYLE_PLAIN, "No command has left any output yet.");
}
