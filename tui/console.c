// The poll loop: input, signals and the engine's replies in, one frame out.
#include "tui/console.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "tui/bindings.h"
#include "tui/dispatch.h"
#include "tui/engines.h"
#include "tui/entry.h"
#include "tui/footer.h"
#include "tui/header.h"
#include "tui/jobs.h"
#include "tui/link.h"
#include "tui/navigate.h"
#include "tui/result.h"
#include "tui/terminal.h"

enum { MIN_COLUMNS = 50, MIN_ROWS = 14 };

static const InputEvent ESC_PRESS = {.kind = INPUT_KEY, .key = KEYCODE_ESC};

typedef struct {
    Console *console;
    InputDecoder *input;
    int64_t input_time;  // steady clock, of the last read
    int64_t redraw_time; // wall clock, when an age on screen runs out; 0 if none does
    bool too_small;
} Loop;

static void draw_too_small(Rect screen) {
    g_autoptr(Page) page = page_new(MAX(screen.width, 2));
    page_addf(page, STYLE_WARNING, "The terminal is too small.");
    page_addf(page, STYLE_PLAIN, "cordon needs %dx%d. q quits.", MIN_COLUMNS, MIN_ROWS);
    draw_page(screen, page, 0);
}

static void draw_console(Console *console, Rect screen) {
    Rect body = screen;
    header_draw(console, &body);
    int usual_height = body.height - FOOTER_ROWS;
    pane_settle(navigate_pane(console));
    footer_draw(console, &body);
    Rect status = rect_take_bottom(&body, 1);
    g_autofree char *details_key =
        keymap_keys_for(console->keymap, navigate_class(console), "details", 1);
    pane_draw(navigate_pane(console), body, usual_height, details_key);
    footer_draw_status(console, status);
    rect_take_top(&screen, 1); // the engine and project stay in view behind any dialog
    if (console->dialog)
        dialog_draw(console->dialog, screen);
}

static void draw(Loop *loop) {
    Console *console = loop->console;
    Rect screen = draw_begin();
    console->stale = false;
    console->frontend.width = dialog_text_width(MAX(screen.width, MIN_COLUMNS));
    loop->too_small = screen.width < MIN_COLUMNS || screen.height < MIN_ROWS;
    if (loop->too_small)
        draw_too_small(screen);
    else
        draw_console(console, screen);
    draw_end();
    loop->redraw_time = view_take_redraw_time();
}

static bool is_key(const InputEvent *event, Key key) {
    return event->kind == INPUT_KEY && event->key == key;
}

static bool runs_control(const Console *console, const InputEvent *event, const char *name) {
    return event->kind == INPUT_KEY &&
           dispatch_control_for(console, event->key) == control_named(name);
}

static Motion motion_of(const Console *console, const InputEvent *event) {
    if (event->kind == INPUT_WHEEL_UP || event->kind == INPUT_WHEEL_DOWN)
        return event->kind == INPUT_WHEEL_UP ? MOTION_WHEEL_UP : MOTION_WHEEL_DOWN;
    const Control *control =
        event->kind == INPUT_KEY ? dispatch_control_for(console, event->key) : NULL;
    return control ? control->motion : MOTION_NONE;
}

static void use_mouse(Console *console, const InputEvent *event) {
    for (int tab = 0; tab < VIEW_MAIN_COUNT; tab++) {
        if (event->kind == INPUT_CLICK &&
            rect_contains(console->tab_areas[tab], event->x, event->y)) {
            navigate_to_tab(console, tab);
            return;
        }
    }
    pane_mouse(navigate_pane(console), event);
}

static void use_in_view(Console *console, const InputEvent *event) {
    if (event->kind == INPUT_KEY)
        dispatch_key(console, event->key);
    else if (event->kind == INPUT_PASTE)
        console_notice(console, STYLE_PLAIN,
                       "Pasted text is ignored here; paste it into a prompt.");
    else
        use_mouse(console, event);
}

// These two work over a dialog or a prompt as well, unless their key is text to be typed.
static bool acts_on_terminal(const Console *console, const InputEvent *event) {
    return (runs_control(console, event, "background") || runs_control(console, event, "redraw")) &&
           !key_is_text(event->key);
}

static void route(Console *console, const InputEvent *event) {
    // Output and help give way to the next command.
    if (console->dialog && dialog_kind(console->dialog) == DIALOG_READ &&
        runs_control(console, event, "command"))
        dialog_input(&console->dialog, &ESC_PRESS, MOTION_NONE);
    if (acts_on_terminal(console, event)) {
        dispatch_key(console, event->key);
    } else if (console->dialog) {
        dialog_input(&console->dialog, event, motion_of(console, event));
    } else if (console->entry != ENTRY_NONE) {
        entry_input(console, event);
    } else if (!jobs_expect_dialog(console)) {
        console->awaited = NULL;
        use_in_view(console, event);
    } else if (is_key(event, KEYCODE_ESC) || is_key(event, KEYCODE_CTRL('C'))) {
        console->awaited = NULL;
    }
}

static void handle_event(Loop *loop, const InputEvent *event) {
    Console *console = loop->console;
    console->stale = true;
    g_clear_pointer(&console->notice, line_free);
    if (loop->too_small)
        console->quitting |= is_key(event, 'q') || is_key(event, KEYCODE_CTRL('C'));
    else
        route(console, event);
}

// Esc and a key typed quickly arrive as Alt and that key, which mostly means nothing.
static bool means_esc_then_key(const Console *console, const InputEvent *event) {
    return event->kind == INPUT_KEY && (event->key & KEYCODE_ALT) &&
           (event->key & ~(Key)KEYCODE_ALT) < KEYCODE_UP && console->entry == ENTRY_NONE &&
           !keymap_find(console->keymap, navigate_class(console), event->key);
}

static void read_input(Loop *loop) {
    char bytes[4096];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
    if (length <= 0) {
        loop->console->quitting = length == 0 || (errno != EINTR && errno != EAGAIN);
        return;
    }
    loop->input_time = clock_steady_ms();
    input_feed(loop->input, bytes, (size_t)length);
    for (InputEvent event; !loop->console->quitting && input_next(loop->input, &event);) {
        if (means_esc_then_key(loop->console, &event)) {
            handle_event(loop, &ESC_PRESS);
            event.key &= ~(Key)KEYCODE_ALT;
        }
        handle_event(loop, &event);
    }
}

// Timeouts are in milliseconds from now, and -1 for none.
static int sooner(int left, int right) {
    return left < 0 || right < 0 ? MAX(left, right) : MIN(left, right);
}

static int input_timeout(const Loop *loop) {
    int patience = input_patience(loop->input);
    return patience < 0 ? -1 : (int)MAX(loop->input_time + patience - clock_steady_ms(), 0);
}

static int redraw_timeout(const Loop *loop) {
    const Dialog *dialog = loop->too_small ? NULL : loop->console->dialog;
    int ages =
        loop->redraw_time ? (int)CLAMP(loop->redraw_time - clock_wall_ms(), 0, MS_PER_DAY) : -1;
    return sooner(ages, dialog ? dialog_patience(dialog) : -1);
}

static void wait_and_work(Loop *loop) {
    Console *console = loop->console;
    ClientLoop *clients = client_loop(console->options->client);
    enum { KEYBOARD, SIGNALS, ENGINE, SOURCES };
    struct pollfd sources[SOURCES] = {[KEYBOARD] = {STDIN_FILENO, POLLIN},
                                      [SIGNALS] = {terminal_signal_fd(), POLLIN},
                                      [ENGINE] = {client_loop_fd(clients), POLLIN}};
    int timeout = console->stale ? 0 : sooner(input_timeout(loop), redraw_timeout(loop));
    if (poll(sources, SOURCES, timeout) < 0)
        return;
    // Keys first: they are about the rows as drawn, not as the engine's next reply leaves them.
    InputEvent event;
    if (sources[KEYBOARD].revents)
        read_input(loop);
    else if (input_timeout(loop) == 0 && input_give_up(loop->input, &event))
        handle_event(loop, &event);
    if (sources[ENGINE].revents)
        client_loop_dispatch(clients);
    TerminalEvent signal = sources[SIGNALS].revents ? terminal_take_signals() : TERMINAL_QUIET;
    console->quitting |= signal == TERMINAL_QUIT;
    console->stale |= signal == TERMINAL_REDRAW || redraw_timeout(loop) == 0;
}

static void run_loop(Console *console) {
    g_autoptr(InputDecoder) input = input_new();
    Loop loop = {.console = console, .input = input};
    while (!console->quitting) {
        if (console->stale)
            draw(&loop);
        wait_and_work(&loop);
    }
}

static void console_clear(Console *console) {
    entry_close(console);
    link_detach(console);
    g_array_unref(console->engines);
    g_ptr_array_unref(console->stack);
    g_ptr_array_unref(console->jobs);
    changes_free(console->staged);
    result_forget(console);
    line_free(console->notice);
}

bool console_run(const ConsoleOptions *options, Error **error) {
    const Rc *rc = options->rc;
    if (!bindings_check(rc->keymap, error) || !terminal_open(rc->mouse, error))
        return false;
    draw_set_looks(rc->looks, rc->colour);
    Console console = {
        .frontend.ops = &jobs_frontend_ops,
        .options = options,
        .keymap = rc->keymap,
        .stale = true,
        .engines = engines_list(rc, options->client),
        .stack = g_ptr_array_new(),
        .jobs = g_ptr_array_new(),
        .staged = changes_new(),
    };
    link_attach(&console, options->client);
    run_loop(&console);
    terminal_close();
    console_clear(&console);
    return true;
}
