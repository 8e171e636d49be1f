#include "client/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/exec_wire.h"
#include "base/file.h"
#include "base/socket.h"
#include "client/client_private.h"

static const int passed_signals[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                     SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP};

static int connect_to_gate(const Client *client, Error **error) {
    if (client_is_remote(client)) {
        error_set(error, ERROR_INPUT,
                  "exec runs a program on this machine, so it needs a local engine, not %s",
                  client_name(client));
        return -1;
    }
    g_autofree char *folder = g_path_get_dirname(client_location(client));
    g_autofree char *path = g_build_filename(folder, EXEC_SOCKET_NAME, NULL);
    return socket_connect(path, SOCK_SEQPACKET, error);
}

static bool send_request(int gate, const char *project, const char *name,
                         const char *const *arguments) {
    mode_t mask = umask(0);
    umask(mask);
    g_autoptr(GVariant) request = g_variant_ref_sink(
        g_variant_new(EXEC_REQUEST_FORMAT, project, name, arguments, environ, mask));
    g_auto(Descriptor) file =
        descriptor_of_bytes(g_variant_get_data(request), g_variant_get_size(request));
    int fds[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, [EXEC_REQUEST_FD] = file};
    return descriptors_send(gate, "", 1, fds, G_N_ELEMENTS(fds));
}

// So that whoever is at the other end of a pipe sees it close when the program closes it.
static void let_go_of_pipes(void) {
    g_auto(Descriptor) nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
}

// A signal that is ignored, as under nohup, stays ignored.
static sigset_t signals_to_pass(void) {
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++) {
        struct sigaction action;
        if (sigaction(passed_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, passed_signals[i]);
    }
    return signals;
}

static void send_signal(int gate, unsigned char number) {
    descriptors_send(gate, &number, sizeof number, NULL, 0);
}

// The program has a session of its own, where the kernel would discard SIGTSTP. SIGSTOP gives it no
// chance to put the terminal's modes back afterwards, so that is done for it.
static void stop_together(int gate) {
    struct termios modes;
    bool on_terminal = tcgetattr(STDERR_FILENO, &modes) == 0;
    send_signal(gate, SIGSTOP);
    raise(SIGSTOP);
    if (on_terminal && tcgetpgrp(STDERR_FILENO) == getpgrp())
        tcsetattr(STDERR_FILENO, TCSADRAIN, &modes);
    send_signal(gate, SIGCONT);
}

static void pass_signal(int gate, int signals) {
    struct signalfd_siginfo received;
    if (read(signals, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGTSTP)
        stop_together(gate);
    else
        send_signal(gate, received.ssi_signo);
}

static bool receive_report(int gate, ExecReport *report) {
    ssize_t size;
    // A signal that was sent too late to be read makes the kernel report one reset.
    while ((size = recv(gate, report, sizeof *report, 0)) < 0 &&
           (errno == ECONNRESET || errno == EINTR))
        continue;
    return size == sizeof *report;
}

static bool await_end(int gate, int signals, void (*notice)(const char *text), ExecReport *report) {
    for (;;) {
        struct pollfd waits[] = {{gate, POLLIN}, {signals, POLLIN}};
        poll(waits, G_N_ELEMENTS(waits), -1);
        if (waits[1].revents)
            pass_signal(gate, signals);
        if (!waits[0].revents)
            continue;
        if (!receive_report(gate, report))
            return false;
        if (report->event != EXEC_NOTICE)
            return true;
        notice(report->message);
    }
}

int exec_program(const Client *client, const char *name, const char *const *arguments,
                 void (*notice)(const char *text), Error **error) {
    g_auto(Descriptor) gate = connect_to_gate(client, error);
    if (gate < 0)
        return -1;
    sigset_t passed = signals_to_pass(), before;
    sigprocmask(SIG_BLOCK, &passed, &before);
    g_auto(Descriptor) signals = signalfd(-1, &passed, SFD_CLOEXEC);
    ExecReport report;
    bool ended = send_request(gate, client_project(client), name, arguments);
    if (ended) {
        let_go_of_pipes();
        ended = await_end(gate, signals, notice, &report);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);

    if (!ended)
        error_set(error, ERROR_UNREACHABLE, "lost the engine, and the program with it");
    else if (report.event == EXEC_FAILED)
        error_set(error, report.code, "%s", report.message);
    // Redacted output may still be on its way; the socket closes after it.
    receive_report(gate, &(ExecReport){0});
    return ended && report.event == EXEC_EXITED ? report.code : -1;
}
