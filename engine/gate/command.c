#include "engine/gate/command.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/text.h"
#include "engine/gate/session.h"
#include "engine/policy/dispatch.h"

enum { CHUNK_BYTES = 64 << 10 };

typedef struct {
    Command *command;
    struct event *event;
    GString *text;
} Capture;

struct Command {
    Session *session;
    Guest *guest;
    Sandbox *sandbox;    // as the request gave it
    Sandbox *configured; // the project's, when it started
    Capture captures[2]; // standard output and error
    CommandDone *done;
    void *data;
};

static void command_free(Command *command) {
    for (size_t i = 0; i < G_N_ELEMENTS(command->captures); i++) {
        Capture *capture = &command->captures[i];
        if (!capture->event)
            continue;
        int fd = event_get_fd(capture->event);
        event_free(capture->event);
        close(fd);
        g_string_free(capture->text, true);
    }
    sandbox_unref(command->sandbox);
    sandbox_unref(command->configured);
    g_free(command);
}

static void conclude(Command *command, const json_t *result, const Error *error) {
    CommandDone *done = command->done;
    void *data = command->data;
    command_free(command);
    done(result, error, data);
}

static bool is_overfull(const Capture *capture) {
    return (int64_t)capture->text->len >
           sandbox_number(capture->command->sandbox, SANDBOX_MAX_OUTPUT_BYTES);
}

// Takes what is there now. False, after recording it, if that is too much.
static bool capture_read(Capture *capture, Error **error) {
    char chunk[CHUNK_BYTES];
    ssize_t size = 1;
    while (!is_overfull(capture) &&
           (size = read(event_get_fd(capture->event), chunk, sizeof chunk)) > 0)
        g_string_append_len(capture->text, chunk, size);
    if (size == 0)
        event_del(capture->event);
    if (!is_overfull(capture))
        return true;
    const Command *command = capture->command;
    const char *key = sandbox_option(SANDBOX_MAX_OUTPUT_BYTES)->name;
    g_autoptr(Refusal) refusal = guest_refusal(
        command->guest, REFUSAL_LIMIT, NULL, 0, key, "ran a command that wrote more than %s (%s)",
        text_size(sandbox_number(command->sandbox, SANDBOX_MAX_OUTPUT_BYTES)).text, key);
    guest_record(command->guest, refusal);
    return error_set(error, ERROR_LIMIT, "%s", refusal->message);
}

static void on_output(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    Capture *capture = data;
    g_autoptr(Error) error = NULL;
    if (capture_read(capture, &error))
        return;
    session_abandon(capture->command->session);
    conclude(capture->command, NULL, error);
}

static json_t *capture_to_json(const Capture *capture) {
    return json_of_bytes(capture->text->str, capture->text->len);
}

static void on_ended(const Guest *guest G_GNUC_UNUSED, int status, const Error *failure,
                     void *data) {
    Command *command = data;
    Capture *captures = command->captures;
    g_autoptr(Error) overflow = NULL;
    if (failure || !capture_read(&captures[0], &overflow) ||
        !capture_read(&captures[1], &overflow)) {
        conclude(command, NULL, failure ? failure : overflow);
        return;
    }
    g_autoptr(json_t) result =
        json_pack("{si so so}", "status", status, "stdout", capture_to_json(&captures[0]), "stderr",
                  capture_to_json(&captures[1]));
    conclude(command, result, NULL);
}

// A sandbox cannot take back a path or a variable, so narrowing any of these ends the command.
static Refusal *on_review(const Guest *guest, void *data) {
    static const SandboxKey handed[] = {SANDBOX_ALLOW_RUN, SANDBOX_ALLOW_READ_PATHS,
                                        SANDBOX_ALLOW_WRITE_PATHS, SANDBOX_ALLOW_ENV_KEYS};
    const Command *command = data;
    for (size_t i = 0; i < G_N_ELEMENTS(handed); i++) {
        const char *key = sandbox_option(handed[i])->name;
        if (sandbox_value_widens(handed[i], sandbox_value(guest_policy(guest)->sandbox, handed[i]),
                                 sandbox_value(command->configured, handed[i])))
            return guest_refusal(guest, REFUSAL_SANDBOX, NULL, 0, key,
                                 "was running a command when %s was narrowed", key);
    }
    return NULL;
}

// Returns the end that the command writes to, or -1.
static int capture_start(Capture *capture, Command *command, struct event_base *base) {
    int reader, writer;
    if (!descriptors_pipe(&reader, &writer))
        return -1;
    evutil_make_socket_nonblocking(reader);
    *capture = (Capture){command, event_new(base, reader, EV_READ | EV_PERSIST, on_output, capture),
                         g_string_new(NULL)};
    event_add(capture->event, NULL);
    return writer;
}

// The operator typed these, so links in them are followed. One that is missing shows nothing.
static void add_real_paths(GPtrArray *list, const char *const *paths) {
    for (; *paths; paths++) {
        g_autofree char *real = realpath(*paths, NULL);
        if (real)
            g_ptr_array_add(list, g_strdup(real));
    }
}

static Plan *make_plan(const CommandRequest *request) {
    g_autofree char *files = realpath(request->folder, NULL);
    Plan *plan = plan_new(files ? files : "/");
    plan->own_files = g_strdup(files);
    plan_add(plan->argv, request->argv);
    plan_add(plan->read, (const char *[]){files, NULL});
    add_real_paths(plan->read, sandbox_list(request->sandbox, SANDBOX_ALLOW_READ_PATHS));
    add_real_paths(plan->write, sandbox_list(request->sandbox, SANDBOX_ALLOW_WRITE_PATHS));
    plan_pass_variables(plan, sandbox_list(request->sandbox, SANDBOX_ALLOW_ENV_KEYS), environ);
    return plan;
}

Command *command_start(Gate *gate, const CommandRequest *request, CommandDone *done, void *data,
                       Error **error) {
    Guest *guest = guest_new(&gate->services, request->project, &request->caller);
    guest->narrowed = sandbox_ref(request->sandbox);
    Command *command = g_new(Command, 1);
    *command = (Command){.guest = guest,
                         .sandbox = sandbox_ref(request->sandbox),
                         .configured = sandbox_ref(guest_policy(guest)->sandbox),
                         .done = done,
                         .data = data};
    int stdio[STDIO_COUNT] = {
        descriptor_of_bytes(json_string_value(request->input), json_string_length(request->input)),
        capture_start(&command->captures[0], command, guest_base(guest)),
        capture_start(&command->captures[1], command, guest_base(guest))};
    g_autoptr(Plan) plan = make_plan(request);
    command->session = session_start(gate, guest, plan, stdio,
                                     (SessionOwner){on_review, on_ended, command}, error);
    descriptors_close(stdio, STDIO_COUNT);
    if (!command->session)
        g_clear_pointer(&command, command_free);
    return command;
}

void command_cancel(Command *command) {
    session_abandon(command->session);
    command_free(command);
}
