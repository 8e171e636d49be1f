#include "tui/shell/shell.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "tui/actions/output.h"
#include "tui/engines.h"
#include "tui/shell/ask.h"
#include "views/render.h"

// In a pipe nothing is wrapped, so that grep finds whole sentences.
#define PIPE_WIDTH (1 << 28)
#define PROGRESS_DELAY_MS 400
// Narrowing never waits long for its replay.
#define NARROWING_REPLAY_MS 200
#define ERASE_LINE "\r\033[K"

typedef struct {
    Frontend frontend;
    GArray *engines;        // of Pair
    const Summary *summary; // NULL until a view needs it
    bool on_terminal, json;
    char *progress;
    Wait *progress_delay;
    bool progress_shown;
    bool view_loaded, finished;
    int status;
} Shell;

static ClientLoop *shell_loop(const Shell *shell) {
    return client_loop(shell->frontend.client);
}

static void draw_progress(void *data) {
    Shell *shell = data;
    shell->progress_delay = NULL;
    shell->progress_shown = true;
    g_autoptr(Line) line = line_of(STYLE_PLAIN, shell->progress);
    line_add(line, STYLE_PLAIN, "...");
    line_clip(line, shell->frontend.width - 1);
    g_autofree char *text = line_text(line);
    fprintf(stderr, ERASE_LINE "%s", text);
}

static void clear_progress(Shell *shell) {
    g_clear_pointer(&shell->progress_delay, wait_cancel);
    g_clear_pointer(&shell->progress, g_free);
    if (shell->progress_shown)
        fputs(ERASE_LINE, stderr);
    shell->progress_shown = false;
}

static void show_progress(Frontend *frontend, Invocation *invocation G_GNUC_UNUSED,
                          const char *text) {
    Shell *shell = (Shell *)frontend;
    // JSON goes straight to the terminal, where nothing would erase the line first.
    if (!shell->on_terminal || !isatty(STDERR_FILENO) || shell->json)
        return;
    g_free(shell->progress);
    shell->progress = g_strdup(text);
    if (shell->progress_shown)
        draw_progress(shell);
    else if (!shell->progress_delay)
        shell->progress_delay =
            client_loop_after(shell_loop(shell), PROGRESS_DELAY_MS, draw_progress, shell);
}

static void say(Frontend *frontend, const char *text) {
    Shell *shell = (Shell *)frontend;
    clear_progress(shell);
    g_autoptr(Line) line = line_of(STYLE_PLAIN, text);
    if (!shell->json)
        line_print(line, stdout, false);
}

static void show_page(Frontend *frontend, Invocation *invocation G_GNUC_UNUSED,
                      const char *title G_GNUC_UNUSED, const Page *page) {
    clear_progress((Shell *)frontend);
    page_print(page, stdout, frontend->colour);
}

// A call that the shell blocks for.
typedef struct {
    const void *reply; // NULL where it failed
    Error **error;     // may be NULL
    Wait *deadline;
    bool settled;
} Awaited;

static void on_awaited(void *data, const void *reply, const Error *error) {
    Awaited *awaited = data;
    awaited->reply = model_ref(reply);
    if (error && awaited->error)
        *awaited->error = error_copy(error);
    awaited->settled = true;
}

static void on_late(void *data) {
    Awaited *awaited = data;
    awaited->deadline = NULL;
    awaited->settled = true;
}

static bool load_summary(Shell *shell, Error **error) {
    Awaited summary = {.error = error};
    client_summary(shell->frontend.client, on_awaited, &summary);
    client_loop_run(shell_loop(shell), &summary.settled);
    shell->summary = summary.reply;
    return shell->summary != NULL;
}

static const Summary *summary_of(void *shell) {
    return ((const Shell *)shell)->summary;
}

static void on_view_changed(View *view, void *shell) {
    ((Shell *)shell)->view_loaded = !view_is_loading(view);
}

static bool print_view(Shell *shell, const ViewClass *class, const char *subject,
                       const char *filter, Error **error) {
    if (class->needs_summary && !shell->summary && !load_summary(shell, error))
        return false;
    ViewHost host = {shell->frontend.client, on_view_changed, summary_of, .data = shell,
                     .engines = {(const Pair *)shell->engines->data, shell->engines->len}};
    g_autoptr(View) view = view_open(class, &host, subject, filter);
    on_view_changed(view, shell);
    client_loop_run(shell_loop(shell), &shell->view_loaded);
    clear_progress(shell);
    if (view_error(view)) {
        *error = error_copy(view_error(view));
        return false;
    }
    view_print(view, stdout, shell->on_terminal ? shell->frontend.width : 0,
               shell->frontend.colour);
    return true;
}

static void show_view(Frontend *frontend, Invocation *invocation, const ViewClass *class,
                      const char *subject, const char *filter) {
    g_autoptr(Error) error = NULL;
    print_view((Shell *)frontend, class, subject, filter, &error);
    invocation_finish(invocation, error);
}

// NULL where it failed or came too late.
static const Replay *fetch_replay(Shell *shell, const Preview *preview) {
    Awaited replay = {0};
    if (!preview->widens)
        replay.deadline =
            client_loop_after(shell_loop(shell), NARROWING_REPLAY_MS, on_late, &replay);
    client_replay(shell->frontend.client, preview, on_awaited, &replay);
    client_loop_run(shell_loop(shell), &replay.settled);
    client_cancel(shell->frontend.client, &replay);
    g_clear_pointer(&replay.deadline, wait_cancel);
    return replay.reply;
}

static void print_preview(Shell *shell, const Invocation *invocation, const Preview *preview,
                          FILE *out) {
    const Replay *fetched =
        !preview->replay && preview->token ? fetch_replay(shell, preview) : NULL;
    clear_progress(shell);
    bool colour = shell->frontend.colour && out == stdout;
    g_autoptr(Line) title = preview_title(preview, invocation_undoes(invocation));
    g_autoptr(Page) page = preview_page(preview, fetched, NULL, shell->frontend.width);
    line_print(title, out, colour);
    putc('\n', out);
    page_print(page, out, colour);
    putc('\n', out);
    model_unref(fetched);
}

static bool ask_to_apply(const Preview *preview) {
    if (!preview->confirm)
        return ask_yes("Apply? [y/N] ");
    g_autofree char *word = text_safe(preview->confirm);
    g_autofree char *prompt = g_strdup_printf("Type %s to apply: ", word);
    g_autofree char *answer = ask_consent(prompt);
    return answer && g_ascii_strcasecmp(answer, word) == 0;
}

static void confirm(Frontend *frontend, Invocation *invocation, const Preview *preview) {
    Shell *shell = (Shell *)frontend;
    bool decided = invocation_has(invocation, "yes") || invocation_is_dry_run(invocation);
    bool asks = !decided && isatty(STDIN_FILENO);
    // Whoever is asked must see the preview, even where standard output is taken.
    if (asks)
        print_preview(shell, invocation, preview,
                      shell->on_terminal && !shell->json ? stdout : stderr);
    else if (!shell->json)
        print_preview(shell, invocation, preview, stdout);

    if (decided || asks)
        invocation_answer(invocation, decided || ask_to_apply(preview));
    else
        invocation_fail(invocation, ERROR_INPUT,
                        "nothing was changed: there is no terminal to ask on, so add --yes to "
                        "apply this, or --dry-run to only preview it");
}

static void ask_for_secret(Frontend *frontend G_GNUC_UNUSED, Invocation *invocation,
                           const char *label) {
    g_autofree char *safe = text_safe(label);
    g_autofree char *prompt = g_strdup_printf("Value of %s (not shown): ", safe);
    g_autoptr(Error) error = NULL;
    g_autofree char *value = ask_secret(prompt, &error);
    if (!invocation_failed(invocation, error))
        invocation_give_secret(invocation, value);
}

int shell_report(const Error *error) {
    print_note(error->message);
    return error_exit_status(error->kind);
}

static void done(Frontend *frontend, Invocation *invocation, const Error *error) {
    Shell *shell = (Shell *)frontend;
    clear_progress(shell);
    shell->status = error ? shell_report(error) : invocation_exit_status(invocation);
    shell->finished = true;
}

static const FrontendOps shell_ops = {
    .show_view = show_view,
    .show_page = show_page,
    .say = say,
    .progress = show_progress,
    .confirm = confirm,
    .ask_secret = ask_for_secret,
    .done = done,
};

static int terminal_width(void) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? size.ws_col : 80;
}

static bool wants_colour(const Rc *rc) {
    return rc->colour && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void shell_init(Shell *shell, const ShellOptions *options) {
    bool on_terminal = isatty(STDOUT_FILENO);
    *shell = (Shell){
        .frontend = {&shell_ops, options->client, on_terminal ? terminal_width() : PIPE_WIDTH,
                     .read_only = options->read_only,
                     .colour = on_terminal && wants_colour(options->rc), .is_shell = true},
        .engines = engines_list(options->rc, options->client),
        .on_terminal = on_terminal,
        .json = options->json,
    };
}

static void shell_clear(Shell *shell) {
    g_array_unref(shell->engines);
    model_unref(shell->summary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shell, shell_clear)

int shell_run(const ShellOptions *options, const char *const *words) {
    g_auto(Shell) shell;
    shell_init(&shell, options);
    action_run(&shell.frontend, words, NULL);
    client_loop_run(shell_loop(&shell), &shell.finished);
    return shell.status;
}

int shell_print_views(const ShellOptions *options) {
    g_auto(Shell) shell;
    shell_init(&shell, options);
    for (int i = 0; i < VIEW_MAIN_COUNT; i++) {
        g_autoptr(Error) error = NULL;
        printf("%s== %s ==\n", i == 0 ? "" : "\n", view_classes[i]->title);
        if (!print_view(&shell, view_classes[i], NULL, NULL, &error))
            return shell_report(error);
    }
    return 0;
}
