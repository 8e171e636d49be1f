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

// A signal that would end the program waits until the terminal is as it was.
static char *ask(const char *prompt, bool secret) {
    sigset_t ending, before;
    sigemptyset(&ending);
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&ending, signals[i]);
    sigprocmask(SIG_BLOCK, &ending, &before);
    g_auto(Descriptor) interrupts = signalfd(-1, &ending, SFD_CLOEXEC);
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
    dprintf(screen, "%s%s", secret ? "" : UNMARK_PASTES, secret || !answer ? "\n" : "");
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return answer;
}

char *ask_consent(const char *prompt) {
    return ask(prompt, false);
}

char *ask_secret(const char *prompt) {
    return ask(prompt, true);
}
