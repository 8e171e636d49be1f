#include "tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

#define PASTE_ON "\033[?2004h"
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define SCROLL_WHOLE_SCREEN "\033[r"
#define REPORTS_OFF "\033[?1006l\033[?1000l\033[?2004l"

// The first group reaches the poll loop through a pipe. The second ends the process.
static const int LOOP_SIGNALS[] = {SIGWINCH, SIGCONT, SIGTSTP, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

static struct {
    SCREEN *screen;
    bool mouse;
    int signal_pipe[2];
    struct sigaction previous[NSIG];
    struct termios shell_mode;
    GString *farewell; // what endwin would write, prepared because a crash handler cannot call it
} terminal;

static void send_sequence(const char *sequence) {
    file_write_all(STDOUT_FILENO, sequence, strlen(sequence));
}

static void forward_signal(int number) {
    int saved = errno;
    file_write_all(terminal.signal_pipe[1], &(char){(char)number}, 1);
    errno = saved;
}

static void restore_and_crash(int number) {
    send_sequence(terminal.farewell->str);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal.shell_mode);
    sigaction(number, &terminal.previous[number], NULL);
    raise(number);
}

static void catch_signals(const int *numbers, size_t count, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < count; i++)
        sigaction(numbers[i], &action, &terminal.previous[numbers[i]]);
}

static void release_signals(const int *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        sigaction(numbers[i], &terminal.previous[numbers[i]], NULL);
}

static void prepare_farewell(void) {
    static const char *const CAPABILITIES[] = {"sgr0", "cnorm", "rmcup"};
    terminal.farewell = g_string_new(REPORTS_OFF);
    for (size_t i = 0; i < G_N_ELEMENTS(CAPABILITIES); i++) {
        const char *sequence = tigetstr(CAPABILITIES[i]);
        if (sequence)
            g_string_append(terminal.farewell, sequence);
    }
}

// Takes the terminal, or takes it again, at whatever size it now has.
static void enter(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    reset_prog_mode();
    clearok(curscr, TRUE);
    send_sequence(terminal.mouse ? PASTE_ON MOUSE_ON : PASTE_ON);
}

// curses sets the scrolling region to the rows that it knows of. A frame that was under way as the
// terminal grew leaves that region too small, and later frames would scroll inside it.
static void follow_resize(void) {
    if (!isendwin())
        send_sequence(SCROLL_WHOLE_SCREEN);
    enter();
}

static void leave(void) {
    send_sequence(REPORTS_OFF);
    endwin();
}

static bool start_curses(Error **error) {
    terminal.screen = newterm(NULL, stdout, stdin);
    if (terminal.screen && tigetstr("cup"))
        return true;
    if (terminal.screen) {
        endwin();
        delscreen(terminal.screen);
    }
    const char *name = g_getenv("TERM");
    return error_set(error, ERROR_INPUT,
                     "the console cannot draw on a terminal of type '%s'; try TERM=xterm-256color",
                     name ? name : "");
}

bool terminal_open(bool mouse, Error **error) {
    if (tcgetattr(STDIN_FILENO, &terminal.shell_mode) != 0 ||
        pipe2(terminal.signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_set_errno(error, ERROR_FAILED, "cannot set up the terminal");
    // curses installs handlers of its own only for signals that have none.
    catch_signals(LOOP_SIGNALS, G_N_ELEMENTS(LOOP_SIGNALS), forward_signal);
    if (!start_curses(error)) {
        release_signals(LOOP_SIGNALS, G_N_ELEMENTS(LOOP_SIGNALS));
        return false;
    }
    prepare_farewell();
    catch_signals(CRASH_SIGNALS, G_N_ELEMENTS(CRASH_SIGNALS), restore_and_crash);
    raw();
    noecho();
    nonl();
    typeahead(-1); // input never goes through curses, so it holds no queue of its own
    def_prog_mode();
    terminal.mouse = mouse;
    enter();
    return true;
}

void terminal_close(void) {
    leave();
    tcflush(STDIN_FILENO, TCIFLUSH); // keys meant for the console must not reach the shell
    delscreen(terminal.screen);
    release_signals(CRASH_SIGNALS, G_N_ELEMENTS(CRASH_SIGNALS));
    release_signals(LOOP_SIGNALS, G_N_ELEMENTS(LOOP_SIGNALS));
    close(terminal.signal_pipe[0]);
    close(terminal.signal_pipe[1]);
    g_string_free(terminal.farewell, TRUE);
}

int terminal_signal_fd(void) {
    return terminal.signal_pipe[0];
}

// Stops `process`, or with 0 the whole foreground job, and returns once continued.
static void stop(pid_t process) {
    struct sigaction ours;
    leave();
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(process, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
    enter();
}

void terminal_suspend(void) {
    stop(0);
}

TerminalEvent terminal_take_signals(void) {
    TerminalEvent event = TERMINAL_QUIET;
    for (char number; read(terminal.signal_pipe[0], &number, 1) == 1; event = TERMINAL_REDRAW) {
        if (number == SIGTSTP)
            stop(getpid());
        else if (number == SIGWINCH)
            follow_resize();
        else if (number == SIGCONT)
            enter();
        else
            return TERMINAL_QUIT;
    }
    return event;
}
