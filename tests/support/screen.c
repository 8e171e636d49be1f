#include "tests/support/screen.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vterm.h>

enum {
    POLL_MS = 20,
    FRAME_GAP_MS = 5, // output this close together is taken as one frame
    MAX_READS_PER_FRAME = 64,
};

struct Screen {
    VTerm *emulator;
    VTermScreen *cells;
    GString *text;
    int64_t drawn_at;
    int master;
    pid_t pid;
    bool exited;
    int status;
    bool alternate, cursor_hidden, reports_mouse;
};

static int on_property(VTermProp property, VTermValue *value, void *data) {
    Screen *screen = data;
    if (property == VTERM_PROP_ALTSCREEN)
        screen->alternate = value->boolean;
    else if (property == VTERM_PROP_CURSORVISIBLE)
        screen->cursor_hidden = !value->boolean;
    else if (property == VTERM_PROP_MOUSE)
        screen->reports_mouse = value->number != VTERM_PROP_MOUSE_NONE;
    return 1;
}

static GStrv environment_for(const ScreenOptions *options) {
    static const char *const UNSET[] = {"LINES",  "COLUMNS",  "NO_COLOR",
                                        "LC_ALL", "LC_CTYPE", "CORDONRC"};
    GStrv env = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(UNSET); i++)
        env = g_environ_unsetenv(env, UNSET[i]);
    // Unlike xterm's, this description uses nothing that libvterm lacks.
    env = g_environ_setenv(env, "TERM", "screen-256color", TRUE);
    env = g_environ_setenv(env, "LANG", "C.UTF-8", TRUE);
    env = g_environ_setenv(env, "INPUTRC", "/dev/null", TRUE);
    for (const char *const *setting = options->env; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        env = g_environ_setenv(env, parts[0], parts[1], TRUE);
    }
    return env;
}

static void start_emulator(Screen *screen, struct winsize size) {
    static const VTermScreenCallbacks CALLBACKS = {.settermprop = on_property};
    screen->emulator = vterm_new(size.ws_row, size.ws_col);
    vterm_set_utf8(screen->emulator, 1);
    screen->cells = vterm_obtain_screen(screen->emulator);
    vterm_screen_enable_altscreen(screen->cells, 1);
    vterm_screen_set_callbacks(screen->cells, &CALLBACKS, screen);
    vterm_screen_reset(screen->cells, 1);
}

Screen *screen_start(const ScreenOptions *options) {
    Screen *screen = g_new0(Screen, 1);
    screen->text = g_string_new(NULL);
    struct winsize size = {.ws_col = (unsigned short)(options->columns ? options->columns : 80),
                           .ws_row = (unsigned short)(options->rows ? options->rows : 24)};
    start_emulator(screen, size);
    g_auto(GStrv) env = environment_for(options);
    g_auto(GStrv) argv = g_strdupv((char **)options->argv);
    screen->pid = forkpty(&screen->master, NULL, NULL, &size);
    assert_true(screen->pid >= 0);
    if (screen->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM); // a failed test skips screen_free
        execve(argv[0], argv, env);
        _exit(127);
    }
    return screen;
}

static GStrv joined(const char *const *first, const char *const *second) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)first);
    if (second)
        g_strv_builder_addv(builder, (const char **)second);
    return g_strv_builder_end(builder);
}

Screen *screen_start_console(const TestEngine *engine, const ScreenOptions *options) {
    ScreenOptions all = options ? *options : (ScreenOptions){0};
    g_autofree char *program = built_program("cordon");
    g_auto(GStrv) argv = joined((const char *const[]){program, NULL}, all.argv);
    g_auto(GStrv) env = joined((const char *const *)engine->environment->pdata, all.env);
    all.argv = (const char *const *)argv;
    all.env = (const char *const *)env;
    Screen *screen = screen_start(&all);
    screen_wait_for(screen, "  live");
    screen_wait_until_gone(screen, "Asking the engine");
    return screen;
}

void screen_free(Screen *screen) {
    int status = 0;
    if (!screen->exited) {
        kill(screen->pid, SIGTERM);
        status = screen_wait_for_exit(screen);
    }
    if (status != 0)
        fail_msg("the program ended with wait status %#x:\n%s", (unsigned)status,
                 screen->text->str);
    close(screen->master);
    vterm_free(screen->emulator);
    g_string_free(screen->text, TRUE);
    g_free(screen);
}

pid_t screen_pid(const Screen *screen) {
    return screen->pid;
}

static VTermScreenCell cell_at(const Screen *screen, int column, int row) {
    VTermScreenCell cell = {0};
    vterm_screen_get_cell(screen->cells, (VTermPos){.row = row, .col = column}, &cell);
    return cell;
}

// Appends the row from `column` to its end.
static void append_row(const Screen *screen, int row, int column, GString *text) {
    int rows, columns;
    vterm_get_size(screen->emulator, &rows, &columns);
    while (column < columns) {
        VTermScreenCell cell = cell_at(screen, column, row);
        if (!cell.chars[0])
            g_string_append_c(text, ' ');
        for (int i = 0;
             i < VTERM_MAX_CHARS_PER_CELL && cell.chars[i] && cell.chars[i] != UINT32_MAX; i++)
            g_string_append_unichar(text, cell.chars[i]);
        column += cell.width == 2 ? 2 : 1;
    }
    while (text->len > 0 && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
}

static void capture(Screen *screen) {
    int rows, columns;
    vterm_get_size(screen->emulator, &rows, &columns);
    g_string_truncate(screen->text, 0);
    for (int row = 0; row < rows; row++) {
        append_row(screen, row, 0, screen->text);
        g_string_append_c(screen->text, '\n');
    }
}

static bool read_output(Screen *screen, int timeout_ms) {
    if (poll(&(struct pollfd){.fd = screen->master, .events = POLLIN}, 1, timeout_ms) <= 0)
        return false;
    char bytes[16384];
    ssize_t length = read(screen->master, bytes, sizeof bytes);
    if (length <= 0) {
        g_usleep((gulong)timeout_ms * 1000); // the program has closed its terminal
        return false;
    }
    screen->drawn_at = g_get_monotonic_time();
    vterm_input_write(screen->emulator, bytes, (size_t)length);
    return true;
}

static int64_t deadline(void) {
    return clock_steady_ms() + PATIENCE_MS / 3;
}

static void read_frame(Screen *screen, int timeout_ms) {
    for (int reads = 0; reads < MAX_READS_PER_FRAME; reads++)
        if (!read_output(screen, reads == 0 ? timeout_ms : FRAME_GAP_MS))
            break;
    capture(screen);
}

static void check_deadline(const Screen *screen, int64_t until, const char *what,
                           const char *subject) {
    if (clock_steady_ms() > until) {
        fputs(screen->text->str, stderr); // cmocka would cut it short
        fail_msg("gave up waiting for %s \"%s\" on the screen above", what, subject);
    }
}

static void keep_waiting(Screen *screen, int64_t until, const char *what, const char *subject) {
    check_deadline(screen, until, what, subject);
    read_frame(screen, POLL_MS);
}

int screen_wait_for_pattern(Screen *screen, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    assert_non_null(regex);
    read_frame(screen, 0);
    for (int64_t until = deadline();; keep_waiting(screen, until, "a match of", pattern)) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, screen->text->str, 0, &match))
            continue;
        int start = 0, row = 0;
        g_match_info_fetch_pos(match, 0, &start, NULL);
        for (int i = 0; i < start; i++)
            row += screen->text->str[i] == '\n';
        return row;
    }
}

int screen_wait_for(Screen *screen, const char *text) {
    g_autofree char *pattern = g_regex_escape_string(text, -1);
    return screen_wait_for_pattern(screen, pattern);
}

void screen_wait_until_gone(Screen *screen, const char *text) {
    read_frame(screen, 0);
    for (int64_t until = deadline(); screen_shows(screen, text);)
        keep_waiting(screen, until, "the end of", text);
}

int screen_wait_for_exit(Screen *screen) {
    for (int64_t until = deadline(); waitpid(screen->pid, &screen->status, WNOHANG) == 0;)
        keep_waiting(screen, until, "the program to", "exit");
    screen->exited = true;
    read_frame(screen, 0);
    return screen->status;
}

void screen_type(Screen *screen, const char *keys) {
    assert_int_equal(write(screen->master, keys, strlen(keys)), strlen(keys));
}

// Sends what the emulator has queued. It reports a paste or the mouse only if the program asked.
static void send_reports(Screen *screen) {
    char bytes[256];
    size_t length = vterm_output_read(screen->emulator, bytes, sizeof bytes - 1);
    bytes[length] = '\0';
    screen_type(screen, bytes);
}

void screen_paste(Screen *screen, const char *text) {
    vterm_keyboard_start_paste(screen->emulator);
    send_reports(screen);
    screen_type(screen, text);
    vterm_keyboard_end_paste(screen->emulator);
    send_reports(screen);
}

void screen_click(Screen *screen, int column, int row) {
    vterm_mouse_move(screen->emulator, row, column, VTERM_MOD_NONE);
    vterm_mouse_button(screen->emulator, 1, true, VTERM_MOD_NONE);
    vterm_mouse_button(screen->emulator, 1, false, VTERM_MOD_NONE);
    send_reports(screen);
}

void screen_wheel(Screen *screen, bool up, int column, int row) {
    vterm_mouse_move(screen->emulator, row, column, VTERM_MOD_NONE);
    vterm_mouse_button(screen->emulator, up ? 4 : 5, true, VTERM_MOD_NONE);
    send_reports(screen);
}

void screen_resize(Screen *screen, int columns, int rows) {
    struct winsize size = {.ws_col = (unsigned short)columns, .ws_row = (unsigned short)rows};
    read_frame(screen, 0);
    vterm_set_size(screen->emulator, rows, columns);
    assert_int_equal(ioctl(screen->master, TIOCSWINSZ, &size), 0);
}

void screen_command(Screen *screen, const char *line) {
    g_autofree char *keys = g_strconcat(":", line, PRESS_ENTER, NULL);
    screen_type(screen, keys);
}

void screen_confirm(Screen *screen, const char *word) {
    screen_wait_for_pattern(screen, " to apply|Read to the end");
    if (screen_shows(screen, "Read to the end"))
        screen_type(screen, PRESS_END);
    g_autofree char *question =
        word ? g_strdup_printf("Type %s to apply", word) : g_strdup("Press y to apply");
    screen_wait_for(screen, question);
    g_autofree char *keys = word ? g_strconcat(word, PRESS_ENTER, NULL) : g_strdup("y");
    screen_type(screen, keys);
    screen_wait_until_gone(screen, "Esc cancels");
}

const char *screen_text(const Screen *screen) {
    return screen->text->str;
}

int64_t screen_time_pattern(Screen *screen, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    if (g_regex_match(regex, screen->text->str, 0, NULL))
        fail_msg("\"%s\" matches the screen that was there before", pattern);
    for (int64_t until = deadline(); !g_regex_match(regex, screen->text->str, 0, NULL);) {
        check_deadline(screen, until, "a match of", pattern);
        if (!read_output(screen, POLL_MS))
            continue;
        for (int reads = 0; reads < MAX_READS_PER_FRAME && read_output(screen, 0);)
            reads++;
        capture(screen);
    }
    return screen->drawn_at;
}

bool screen_shows(const Screen *screen, const char *text) {
    return strstr(screen->text->str, text) != NULL;
}

ScreenCell screen_cell(const Screen *screen, int column, int row) {
    VTermScreenCell cell = cell_at(screen, column, row);
    return (ScreenCell){
        .reverse = cell.attrs.reverse,
        .bold = cell.attrs.bold,
        .character = cell.chars[0],
        .colour = VTERM_COLOR_IS_INDEXED(&cell.fg) && !VTERM_COLOR_IS_DEFAULT_FG(&cell.fg)
                      ? cell.fg.indexed.idx
                      : -1,
        .coloured = !VTERM_COLOR_IS_DEFAULT_FG(&cell.fg) || !VTERM_COLOR_IS_DEFAULT_BG(&cell.bg),
    };
}

int screen_cursor_column(const Screen *screen) {
    VTermPos cursor;
    vterm_state_get_cursorpos(vterm_obtain_state(screen->emulator), &cursor);
    return cursor.col;
}

int screen_column_of(const Screen *screen, int row, const char *text) {
    int rows, columns;
    vterm_get_size(screen->emulator, &rows, &columns);
    for (int column = 0; column < columns; column++) {
        g_autoptr(GString) rest = g_string_new(NULL);
        append_row(screen, row, column, rest);
        if (g_str_has_prefix(rest->str, text))
            return column;
    }
    return -1;
}

bool screen_is_restored(Screen *screen) {
    vterm_keyboard_start_paste(screen->emulator);
    char report[16];
    bool reports_paste = vterm_output_read(screen->emulator, report, sizeof report) > 0;
    struct termios mode;
    assert_int_equal(tcgetattr(screen->master, &mode), 0);
    bool edits_lines = (mode.c_lflag & ICANON) && (mode.c_lflag & ECHO);
    return edits_lines && !reports_paste && !screen->reports_mouse && !screen->alternate &&
           !screen->cursor_hidden;
}
