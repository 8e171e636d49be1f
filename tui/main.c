// cordon: chooses the engine and project, then runs a command or opens the console.
#include <locale.h>
#include <unistd.h>

#include "client/local.h"
#include "tui/actions/arguments.h"
#include "tui/actions/output.h"
#include "tui/console.h"
#include "tui/engines.h"
#include "tui/shell/shell.h"

// The flag, else the environment, else cordonrc.
static const char *choose(const Arguments *arguments, const char *option, const char *variable,
                          const char *configured) {
    const char *flag = arguments_option(arguments, option);
    const char *inherited = g_getenv(variable);
    if (flag)
        return flag;
    return inherited && *inherited ? inherited : configured;
}

// For faults in cordonrc, which come one to a line.
static int report_lines(const Error *error) {
    g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
    for (char **line = lines; *line; line++)
        print_note(*line);
    return error_exit_status(error->kind);
}

static bool needs_engine(const Arguments *arguments) {
    ActionTraits traits = arguments->action ? arguments->action->traits : 0;
    return !(traits & ACTION_NO_START) &&
           !(traits & ACTION_OFFLINE_FILE && arguments->operands->len > 0);
}

typedef struct {
    bool ended;
    Error **error;
} Start;

static void on_started(void *data, const char *output G_GNUC_UNUSED, const Error *error) {
    Start *start = data;
    start->ended = true;
    if (error)
        error_set(start->error, ERROR_UNREACHABLE, "cannot start the engine: %s", error->message);
}

static bool ensure_engine(Client *client, Error **error) {
    if (client_address(client) || local_engine_answers(client))
        return true;
    Start start = {false, error};
    local_start_engine(client, NULL, on_started, &start);
    client_loop_run(client_loop(client), &start.ended);
    return !*error;
}

static int run_front_end(Client *client, const Rc *rc, const Arguments *arguments,
                         const char *const *words) {
    bool read_only = rc->read_only || arguments_option(arguments, "read-only");
    ShellOptions shell = {client, rc, read_only || engine_is_read_only(rc, client),
                          arguments_option(arguments, "json")};
    if (arguments->action)
        return shell_run(&shell, words);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return shell_print_views(&shell);
    g_autoptr(Error) error = NULL;
    return console_run(&(ConsoleOptions){client, rc, read_only}, &error) ? 0 : report_lines(error);
}

static int run(const char *const *words) {
    g_autoptr(Error) error = NULL;
    g_autoptr(Arguments) arguments = arguments_parse(words, &error);
    if (arguments && !arguments->action && arguments_option(arguments, "json"))
        error_set(&error, ERROR_INPUT, "--json needs a command; 'cordon help' lists them");
    if (error)
        return shell_report(error);
    g_autoptr(Rc) rc = rc_load(&error);
    if (!rc)
        return report_lines(error);

    const char *engine = choose(arguments, "engine", "CORDON_ENGINE", rc->engine);
    const char *project = choose(arguments, "project", "CORDON_PROJECT", rc->project);
    g_autoptr(ClientLoop) loop = client_loop_new(&error);
    g_autoptr(Client) client =
        loop ? engines_open(loop, rc, engine ? engine : LOCAL_ENGINE, &error) : NULL;
    if (!client || (needs_engine(arguments) && !ensure_engine(client, &error)))
        return shell_report(error);
    if (project)
        client_set_project(client, project);
    return run_front_end(client, rc, arguments, words);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    int status = run((const char *const *)argv + (argc > 0));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0) {
        print_note("cannot write to standard output");
        return error_exit_status(ERROR_FAILED);
    }
    return status;
}
