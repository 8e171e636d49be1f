#include "tui/dialog.h"

#include <string.h>

#include "base/clock.h"

enum {
    STILLNESS_MS = 100,
    MAX_TEXT_WIDTH = 100,
    MARGIN = 2, // the frame and a space
    FRAME_ROWS = 2,
};

struct Dialog {
    DialogOptions options;
    char *word;
    Page *page;
    Scroll scroll;
    int64_t still_since; // steady clock; 0 until first drawn
    bool settled;        // the keyboard has been still
    bool read;           // the last line has been on screen
    GString *typed;
    const char *complaint; // about the last input; may be NULL
};

typedef enum { UNDECIDED, ACCEPTED, DECLINED, PUT_OFF } Decision;

int dialog_text_width(int screen_width) {
    return MIN(screen_width - 2 * MARGIN, MAX_TEXT_WIDTH);
}

Dialog *dialog_new(const DialogOptions *options) {
    Dialog *dialog = g_new0(Dialog, 1);
    dialog->options = *options;
    dialog->word = g_strdup(options->word);
    dialog->typed = g_string_new(NULL);
    // A secret that is typed ahead must go into its field whole, and is previewed afterwards.
    dialog->settled = dialog->read = options->kind == DIALOG_READ || options->kind == DIALOG_SECRET;
    return dialog;
}

void dialog_free(Dialog *dialog) {
    g_string_free(dialog->typed, TRUE);
    dialog_invalidate(dialog);
    if (dialog->options.destroy)
        dialog->options.destroy(dialog->options.data);
    line_free(dialog->options.title);
    g_free(dialog->word);
    g_free(dialog);
}

DialogKind dialog_kind(const Dialog *dialog) {
    return dialog->options.kind;
}

void dialog_invalidate(Dialog *dialog) {
    g_clear_pointer(&dialog->page, page_free);
}

int dialog_patience(const Dialog *dialog) {
    return dialog->settled ? -1
                           : (int)MAX(dialog->still_since + STILLNESS_MS - clock_steady_ms(), 0);
}

static bool is_asking(const Dialog *dialog) {
    return dialog->options.kind != DIALOG_READ && dialog->settled && dialog->read;
}

static void edit(GString *field, Key key) {
    if (key == KEYCODE_CTRL('U'))
        g_string_truncate(field, 0);
    else if (key == KEYCODE_BACKSPACE && field->len > 0)
        g_string_truncate(field, (gsize)(g_utf8_prev_char(field->str + field->len) - field->str));
    else if (key_is_text(key))
        g_string_append_unichar(field, key);
}

static Decision submit_word(Dialog *dialog) {
    if (g_ascii_strcasecmp(dialog->typed->str, dialog->word) == 0)
        return ACCEPTED;
    dialog->complaint = dialog->typed->len > 0 ? "That is not the word." : NULL;
    g_string_truncate(dialog->typed, 0);
    return UNDECIDED;
}

// Space, and letters such as j, go on scrolling until the word has been started.
static bool belongs_to_word(const Dialog *dialog, Key key, Motion motion) {
    if (motion == MOTION_NONE)
        return true;
    if (!key_is_text(key))
        return key == KEYCODE_CTRL('U') && dialog->typed->len > 0;
    if (dialog->typed->len > 0)
        return key != ' ' || strchr(dialog->word, ' ');
    return g_unichar_tolower(key) == g_unichar_tolower(g_utf8_get_char(dialog->word));
}

static Decision press(Dialog *dialog, Key key, Motion motion) {
    DialogKind kind = dialog->options.kind;
    bool asking = is_asking(dialog);
    if (key == KEYCODE_ESC || key == KEYCODE_CTRL('C'))
        return DECLINED;
    if (key == KEYCODE_TAB && dialog->options.put_off)
        return PUT_OFF;
    if (key == ' ')
        motion = MOTION_PAGE_DOWN;
    if (kind == DIALOG_SECRET ||
        (kind == DIALOG_WORD && asking && belongs_to_word(dialog, key, motion))) {
        if (key == KEYCODE_ENTER)
            return kind == DIALOG_SECRET ? ACCEPTED : submit_word(dialog);
        edit(dialog->typed, key);
        return UNDECIDED;
    }
    if (kind == DIALOG_YES && asking && (key == 'y' || key == 'Y'))
        return ACCEPTED;
    if (kind == DIALOG_YES && asking &&
        (key == 'n' || key == 'N' || key == 'q' || key == KEYCODE_ENTER))
        return DECLINED;
    if (kind == DIALOG_READ && (key == 'q' || key == '?' || key == KEYCODE_ENTER))
        return DECLINED;
    scroll_move(&dialog->scroll, motion);
    return UNDECIDED;
}

static void paste(Dialog *dialog, const char *text) {
    if (dialog->options.kind != DIALOG_SECRET) {
        dialog->complaint = "A paste cannot answer this.";
        dialog->settled =
            dialog->options.kind == DIALOG_READ; // it may go on past a forged end marker
    } else if (!text || !g_utf8_validate(text, -1, NULL)) {
        dialog->complaint = "That paste is too long, or is not UTF-8.";
    } else {
        // Terminals paste each line feed as a carriage return.
        g_autoptr(GString) lines = g_string_new(text);
        g_string_replace(lines, "\r\n", "\n", 0);
        g_strdelimit(lines->str, "\r", '\n');
        while (lines->len > 0 && lines->str[lines->len - 1] == '\n')
            g_string_truncate(lines, lines->len - 1);
        g_string_append(dialog->typed, lines->str);
    }
}

void dialog_input(Dialog **slot, const InputEvent *event, Motion motion) {
    Dialog *dialog = *slot;
    Decision decision = UNDECIDED;
    dialog->complaint = NULL;
    dialog->still_since = clock_steady_ms();
    if (event->kind == INPUT_KEY)
        decision = press(dialog, event->key, motion);
    else if (event->kind == INPUT_PASTE)
        paste(dialog, event->text);
    else
        scroll_move(&dialog->scroll, motion);
    if (decision == UNDECIDED)
        return;
    *slot = NULL;
    if (decision == PUT_OFF)
        dialog->options.put_off(dialog->options.data);
    if (dialog->options.closed)
        dialog->options.closed(dialog->options.data,
                               decision == ACCEPTED ? dialog->typed->str : NULL);
    dialog_free(dialog);
}

static Line *question(const Dialog *dialog) {
    Line *line = line_new();
    if (!dialog->settled)
        return line;
    if (!dialog->read) {
        line_add(line, STYLE_WARNING, "Read to the end to answer: ");
        line_add(line, STYLE_ACCENT, "Space");
        line_add(line, STYLE_PLAIN, " scrolls");
    } else if (dialog->options.kind == DIALOG_YES) {
        line_add(line, STYLE_PLAIN, "Press ");
        line_add(line, STYLE_WARNING, "y");
        line_add(line, STYLE_PLAIN, " to apply");
    } else if (dialog->options.kind == DIALOG_WORD) {
        line_add(line, STYLE_PLAIN, "Type ");
        line_add(line, STYLE_WARNING, dialog->word);
        line_add(line, STYLE_PLAIN, " to apply: ");
        line_add(line, STYLE_STRONG, dialog->typed->str);
    } else {
        line_add(line, STYLE_PLAIN, "Value: ");
        line_add(line, STYLE_DIM, dialog->typed->len > 0 ? "(hidden)" : "");
    }
    return line;
}

// What stays in view below the text: a gap or a complaint, then the question.
static Page *foot(const Dialog *dialog, int width) {
    Page *page = page_new(width);
    if (dialog->options.kind == DIALOG_READ)
        return page;
    g_ptr_array_add(page->lines, line_of(STYLE_DANGER, dialog->complaint));
    Line *line = question(dialog);
    if (line->width < width)
        g_ptr_array_add(page->lines, line);
    else
        page_add(page, line);
    return page;
}

static void draw_frame(const Dialog *dialog, Rect box) {
    g_autoptr(Line) footer = scroll_position(&dialog->scroll);
    if (dialog->options.put_off) {
        line_addf(footer, STYLE_ACCENT, "%sTab", footer->width ? "  " : "");
        line_add(footer, STYLE_DIM, " stages it for later");
    }
    line_addf(footer, STYLE_ACCENT, "%sEsc", footer->width ? "  " : "");
    line_add(footer, STYLE_DIM, dialog->options.kind == DIALOG_READ ? " closes" : " cancels");
    draw_box(box, dialog->options.title, footer);
}

static void draw_foot(const Dialog *dialog, Rect area, int width) {
    g_autoptr(Page) page = foot(dialog, width);
    draw_page(area, page, 0);
    if (is_asking(dialog) && dialog->options.kind != DIALOG_YES)
        draw_cursor(area.x + page_line(page, page->lines->len - 1)->width,
                    area.y + area.height - 1);
}

static int foot_height(const Dialog *dialog, int width) {
    g_autoptr(Page) page = foot(dialog, width);
    return (int)page->lines->len;
}

void dialog_draw(Dialog *dialog, Rect area) {
    int width = dialog_text_width(area.width);
    if (dialog->page && dialog->page->width != width)
        dialog_invalidate(dialog);
    if (!dialog->page) {
        dialog->page = dialog->options.render(dialog->options.data, width);
        dialog->still_since = clock_steady_ms();
    }
    dialog->settled |= dialog_patience(dialog) == 0;

    int lines = (int)dialog->page->lines->len, below = foot_height(dialog, width);
    Rect box = {.width = width + 2 * MARGIN,
                .height = MIN(lines + below + FRAME_ROWS, area.height)};
    box.x = area.x + (area.width - box.width) / 2;
    box.y = area.y + (area.height - box.height) / 3;
    Rect text = {box.x + MARGIN, box.y + 1, width, box.height - FRAME_ROWS};
    Rect bottom = rect_take_bottom(&text, below);
    scroll_fit(&dialog->scroll, text.height, lines);
    dialog->read |= scroll_rows_below(&dialog->scroll) == 0;

    draw_fade(area);
    draw_frame(dialog, box);
    draw_page(text, dialog->page, dialog->scroll.top);
    draw_foot(dialog, bottom, width);
}
