#include "tui/actions/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tui/actions/values.h"

static void output_free(void *data) {
    Output *output = data;
    if (output->path && output->stream)
        fclose(output->stream);
    if (output->draft)
        unlink(output->draft);
    g_free(output->draft);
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

static bool open_draft(Output *output, Error **error) {
    g_autofree char *draft = g_strconcat(output->path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set_errno(error, ERROR_INPUT, "cannot write %s", output->path);
    output->draft = g_steal_pointer(&draft);
    output->stream = fdopen(fd, "w");
    return true;
}

Output *output_open(Invocation *invocation, const char *file, Error **error) {
    Output *output = invocation_keep(invocation, g_new0(Output, 1), output_free);
    if (file && !g_str_equal(file, "-")) {
        output->path = value_path(invocation, file);
        bool opened = check_replaceable(output->path, invocation_has(invocation, "force"), error) &&
                      open_draft(output, error);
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
    g_clear_pointer(&output->draft, g_free);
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
