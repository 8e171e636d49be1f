#include "tui/shell/ask.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

#define MARK_PASTES "\033[?2004h"
#define UNMARK_PASTES "\033[?2004l"

// Linux drops what is typed past this length of one line.
enum { LONGEST_LINE = 4095 };

static char *read_line(int interrupts) {
    g_autoptr(GString) line = g_string_new(NULL);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {interrupts, POLLIN}};
    char byte = 0;
    while (TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), -1)) > 0 &&
           !sources[1].revents && read(STDIN_FILENO, &byte, 1) == 1) {
        if (byte == '\n')
            return g_strdup(line->str);
        g_string_append_c(line, byte);
    }
    return NULL;
}

// Reads on until the terminal falls silent, and says whether that was only white space.
static bool nothing_follows(struct termios modes) {
    modes.c_lflag &= ~ICANON;
    modes.c_cc[VMIN] = 0;
    modes.c_cc[VTIME] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    bool blank = true;
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
        blank &= g_ascii_isspace(byte);
    return blank;
}

static char *ask_once(const char *prompt, bool secret, int interrupts, Error **error) {
    // The question must be seen even where both outputs are redirected.
    g_auto(Descriptor) terminal = open("/dev/tty", O_WRONLY | O_CLOEXEC);
    int screen = terminal >= 0 ? terminal : STDERR_FILENO;

    struct termios usual = {0};
    tcgetattr(STDIN_FILENO, &usual);
    struct termios asking = usual;
    if (secret)
        asking.c_lflag &= ~ECHO;
    fflush(stdout);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &asking);
    dprintf(screen, "%s%s", secret ? "" : MARK_PASTES, prompt);
    char *answer = read_line(interrupts);
    if (secret && answer && (!nothing_follows(asking) || strlen(answer) >= LONGEST_LINE)) {
        error_set(error, ERROR_INPUT,
                  "a terminal passes on one line of under %d bytes, and that secret is more; give "
                  "it on standard input, with --yes",
                  LONGEST_LINE);
        g_clear_pointer(&answer, g_free);
    }
    dprintf(screen, "%s%s", secret ? "" : UNMARK_PASTES, secret || !answer ? "\n" : "");
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    return answer;
}

// A signal that would end or stop the program waits until the terminal is as it was. After Ctrl-Z
// the question starts again, since the user's shell has by then turned echo on and paste marks off.
static char *ask(const char *prompt, bool secret, Error **error) {
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP};
    sigset_t held, before, pending;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&held, signals[i]);
    g_auto(Descriptor) interrupts = signalfd(-1, &held, SFD_CLOEXEC);
    for (;;) {
        sigprocmask(SIG_BLOCK, &held, &before);
        char *answer = ask_once(prompt, secret, interrupts, error);
        sigpending(&pending);
        sigprocmask(SIG_SETMASK, &before, NULL);
        if (answer || !sigismember(&pending, SIGTSTP))
            return answer;
    }
}

char *ask_consent(const char *prompt) {
    char *answer = ask(prompt, false, NULL);
    return answer ? g_strstrip(answer) : NULL;
}

bool ask_yes(const char *prompt) {
    g_autofree char *answer = ask_consent(prompt);
    return answer &&
           (g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0);
}

char *ask_secret(const char *prompt, Error **error) {
    return ask(prompt, true, error);
}
