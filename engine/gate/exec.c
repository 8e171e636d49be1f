#include "engine/gate/exec.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/exec_wire.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/socket.h"
#include "engine/gate/program.h"
#include "engine/gate/scrub.h"
#include "engine/gate/session.h"
#include "engine/loop/listener.h"
#include "engine/store/traffic.h"

struct ExecServer {
    Gate *gate;
    char *path;
    Listener *listener;
    GQueue clients;
};

typedef struct {
    ExecServer *server;
    struct event *event;
    Session *session; // NULL until the request has come
    Handout handout;
} ExecClient;

typedef struct {
    char *project, *name;
    GStrv arguments, environment;
    uint32_t umask;
} ExecRequest;

// The last report, which waits for the disk so that `cordon refusals` shows the whole run after it.
typedef struct {
    int socket;
    ExecReport report;
} Farewell;

static void request_clear(ExecRequest *request) {
    g_free(request->project);
    g_free(request->name);
    g_strfreev(request->arguments);
    g_strfreev(request->environment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExecRequest, request_clear)

static ExecReport make_report(ExecEvent event, int code, const char *message) {
    ExecReport report = {event, code};
    g_strlcpy(report.message, message, sizeof report.message);
    return report;
}

static void send_report(int socket, ExecReport report) {
    descriptors_send(socket, &report, sizeof report, NULL, 0);
}

// Returns its socket, which the caller then owns.
static int client_release(ExecClient *client) {
    int socket = event_get_fd(client->event);
    g_queue_remove(&client->server->clients, client);
    event_free(client->event);
    g_free(client->handout.digest);
    g_free(client);
    return socket;
}

static void say_farewell(const Error *error G_GNUC_UNUSED, void *data) {
    g_autofree Farewell *farewell = data;
    send_report(farewell->socket, farewell->report);
    close(farewell->socket);
}

static void client_finish(ExecClient *client, int status, const Error *error, bool was_refused) {
    Store *store = client->server->gate->services.store;
    Farewell *farewell = g_new(Farewell, 1);
    farewell->report = error ? make_report(EXEC_FAILED, error->kind, error->message)
                             : make_report(EXEC_EXITED, status, "");
    farewell->socket = client_release(client);
    if (was_refused)
        store_sync(store, say_farewell, farewell);
    else
        say_farewell(NULL, farewell);
}

static void on_session_ended(const Guest *guest, int status, const Error *error, void *data) {
    client_finish(data, status, error, guest->was_refused);
}

static Refusal *on_review(const Guest *guest, void *data) {
    return program_review(guest, &((ExecClient *)data)->handout);
}

static bool read_request(int fd, ExecRequest *request, Error **error) {
    g_autoptr(GBytes) bytes = file_read_descriptor(fd, "the request", EXEC_REQUEST_BYTES, error);
    if (!bytes)
        return false;
    g_autoptr(GVariant) value = g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE(EXEC_REQUEST_TYPE), bytes, false));
    g_variant_get(value, EXEC_REQUEST_FORMAT, &request->project, &request->name,
                  &request->arguments, &request->environment, &request->umask);
    return true;
}

static bool scrub_outputs(const Redactor *secrets, int stdio[STDIO_COUNT], int socket,
                          Error **error) {
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && !redactor_is_empty(secrets); fd++) {
        g_auto(Descriptor) destination = stdio[fd];
        if ((stdio[fd] = scrub_start(secrets, destination, socket)) < 0)
            return error_set_errno(error, ERROR_FAILED, "cannot redact the program's output");
    }
    return true;
}

static bool start_program(ExecClient *client, int fds[DESCRIPTORS_MOST], Error **error) {
    Gate *gate = client->server->gate;
    int socket = event_get_fd(client->event);
    g_auto(ExecRequest) request = {0};
    g_auto(Admission) admission = {0};
    if (!read_request(fds[EXEC_REQUEST_FD], &request, error) ||
        !program_admit(&gate->services, request.project, request.name, request.environment,
                       &admission, error) ||
        !scrub_outputs(admission.guest->secrets, fds, socket, error))
        return false;
    for (guint i = 0; i < admission.notices->len; i++)
        send_report(socket, make_report(EXEC_NOTICE, 0, admission.notices->pdata[i]));
    plan_add(admission.plan->argv, (const char *const *)request.arguments);
    admission.plan->umask = request.umask;
    client->handout = admission.handout;
    admission.handout.digest = NULL;

    Guest *guest = g_steal_pointer(&admission.guest);
    client->session = session_start(gate, guest, admission.plan, fds,
                                    (SessionOwner){on_review, on_session_ended, client}, error);
    if (client->session)
        store_count_run(gate->services.store, guest->project, guest_name(guest));
    return client->session != NULL;
}

static void on_message(evutil_socket_t socket, short what G_GNUC_UNUSED, void *data) {
    ExecClient *client = data;
    unsigned char signal_number;
    int fds[DESCRIPTORS_MOST];
    ssize_t size = descriptors_receive(socket, &signal_number, sizeof signal_number, fds);
    g_autoptr(Error) error = NULL;
    if (size <= 0) {
        g_clear_pointer(&client->session, session_abandon);
        close(client_release(client));
    } else if (client->session) {
        session_signal(client->session, signal_number);
    } else if (!start_program(client, fds, &error)) {
        client_finish(client, 0, error, error->kind == ERROR_REFUSED);
    }
    descriptors_close(fds, DESCRIPTORS_MOST);
}

static void on_accept(int socket, void *data) {
    ExecServer *server = data;
    struct ucred peer;
    if (!socket_peer_is_owner(socket, &peer)) {
        close(socket);
        return;
    }
    ExecClient *client = g_new0(ExecClient, 1);
    client->server = server;
    client->event = event_new(loop_base(server->gate->services.loop), socket, EV_READ | EV_PERSIST,
                              on_message, client);
    event_add(client->event, NULL);
    g_queue_push_tail(&server->clients, client);
}

ExecServer *exec_server_new(Gate *gate, Error **error) {
    g_autofree char *path = paths_state(EXEC_SOCKET_NAME);
    int fd = socket_listen_private(path, SOCK_SEQPACKET, error);
    if (fd < 0)
        return NULL;
    ExecServer *server = g_new(ExecServer, 1);
    *server = (ExecServer){gate, g_steal_pointer(&path),
                           listener_new(loop_base(gate->services.loop), fd, on_accept, server)};
    return server;
}

void exec_server_free(ExecServer *server) {
    while (!g_queue_is_empty(&server->clients))
        close(client_release(g_queue_peek_head(&server->clients)));
    listener_free(server->listener);
    unlink(server->path);
    g_free(server->path);
    g_free(server);
}
