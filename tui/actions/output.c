#include "tui/actions/output.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tui/actions/values.h"

// The shell writes one file at most. The console takes signals in its loop, and frees its drafts.
static const char *volatile shells_draft;

static void remove_draft_and_end(int number) {
    if (shells_draft)
        unlink(shells_draft);
    raise(number);
}

static void remove_on_signals(const char *draft) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    struct sigaction removal = {.sa_handler = remove_draft_and_end, .sa_flags = SA_RESETHAND},
                     usual;
    shells_draft = draft;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (sigaction(endings[i], NULL, &usual) == 0 && usual.sa_handler != SIG_IGN)
            sigaction(endings[i], &removal, NULL);
}

static void forget_draft(Output *output) {
    shells_draft = NULL;
    g_clear_pointer(&output->draft, g_free);
}

static void output_free(void *data) {
    Output *output = data;
    if (output->path && output->stream)
        fclose(output->stream);
    if (output->draft)
        unlink(output->draft);
    forget_draft(output);
    g_free(output);
}

static bool check_replaceable(const char *path, bool force, Error **error) {
    struct stat existing;
    if (lstat(path, &existing) != 0)
        return true;
    if (!S_ISREG(existing.st_mode))
        return error_set(error, ERROR_INPUT, "%s exists, and is not a plain file", path);
    return force || error_set(error, ERROR_INPUT, "%s exists; --force replaces it", path);
}

static bool open_draft(Output *output, bool in_shell, Error **error) {
    output->draft = g_strconcat(output->path, ".XXXXXX", NULL);
    if (in_shell)
        remove_on_signals(output->draft);
    int fd = g_mkstemp_full(output->draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, ERROR_INPUT, "cannot write %s", output->path);
        forget_draft(output);
        return false;
    }
    output->stream = fdopen(fd, "w");
    return true;
}

Output *output_open(Invocation *invocation, const char *file, Error **error) {
    Output *output = invocation_keep(invocation, g_new0(Output, 1), output_free);
    if (file && !g_str_equal(file, "-")) {
        output->path = value_path(invocation, file);
        bool opened = check_replaceable(output->path, invocation_has(invocation, "force"), error) &&
                      open_draft(output, invocation_frontend(invocation)->is_shell, error);
        return opened ? output : NULL;
    }
    if (!invocation_frontend(invocation)->is_shell) {
        error_set(error, ERROR_INPUT, "name a FILE to write to");
        return NULL;
    }
    output->stream = stdout;
    return output;
}

bool output_attach(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    invocation_set_state(invocation,
                         output_open(invocation, invocation_operand(invocation, 0), &error));
    return !invocation_failed(invocation, error);
}

static bool commit(Output *output, Error **error) {
    if (fflush(output->stream) != 0 || ferror(output->stream) ||
        rename(output->draft, output->path) != 0)
        return error_set_errno(error, ERROR_FAILED, "cannot write %s", output->path);
    forget_draft(output);
    return true;
}

void output_finish(Output *output, Invocation *invocation, const char *what, const Error *error) {
    g_autoptr(Error) unwritten = NULL;
    if (!error && output->path && commit(output, &unwritten))
        invocation_say(invocation, "Wrote %s to %s", what, output->path);
    invocation_finish(invocation, error ? error : unwritten);
}

void print_note(const char *text) {
    g_autoptr(Line) line = line_of(STYLE_PLAIN, "cordon: ");
    line_add(line, STYLE_PLAIN, text);
    fflush(stdout);
    line_print(line, stderr, false);
}
