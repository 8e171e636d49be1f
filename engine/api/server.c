#include "engine/api/server.h"

#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/socket.h"
#include "engine/api/areas.h"
#include "engine/api/connection.h"
#include "engine/api/remote.h"
#include "engine/loop/listener.h"

struct Server {
    Engine *engine;
    Listener *listener;
    char *socket_path;
    GQueue connections;
    Remote *remote; // NULL without --listen
};

static const Route *find_route(const Request *request) {
    for (const Area *const *area = areas; *area; area++)
        for (const Route *route = (*area)->routes; route && route->path; route++)
            if (strcmp(route->path, request->target->str) == 0 &&
                strcmp(route->method, request->method) == 0)
                return route;
    return NULL;
}

static void route_request(Request *request) {
    request->role = request->connection->role;
    request->actor = g_strdup(request->connection->actor);
    g_autoptr(Error) error = NULL;
    if (!request_parse_target(request, &error)) {
        reply_error(request, error);
        return;
    }
    const Route *route = find_route(request);
    if (route && (request->role & (route->roles | ROLE_OPERATOR)))
        request_parse_body(request, route->handle);
    else if (request->role == ROLE_STRANGER)
        reply_problem(request, ERROR_UNAUTHORIZED,
                      "this engine does not know you; run `cordon pair URL` first");
    else if (route)
        reply_problem(request, ERROR_REFUSED, "a %s may not call %s %s", role_name(request->role),
                      route->method, route->path);
    else
        reply_problem(request, ERROR_NOT_FOUND, "there is no route %s %s", request->method,
                      request->target->str);
}

static void on_accept(int fd, void *data) {
    Server *server = data;
    static const Door door = {.route = route_request};
    struct ucred peer;
    if (!socket_peer_is_owner(fd, &peer)) {
        close(fd);
        return;
    }
    struct bufferevent *socket =
        bufferevent_socket_new(loop_base(server->engine->loop), fd, BEV_OPT_CLOSE_ON_FREE);
    connection_identify(connection_new(server->engine, socket, &server->connections, &door),
                        ROLE_OPERATOR, peer.uid == geteuid() ? g_get_user_name() : "root");
}

Server *server_open(Engine *engine, Error **error) {
    g_autofree char *path = paths_socket();
    int fd = socket_listen_private(path, SOCK_STREAM, error);
    if (fd < 0)
        return NULL;
    Server *server = g_new(Server, 1);
    *server = (Server){
        .engine = engine,
        .listener = listener_new(loop_base(engine->loop), fd, on_accept, server),
        .socket_path = g_steal_pointer(&path),
    };
    if (engine->config->listen && !(server->remote = remote_open(engine, route_request, error)))
        g_clear_pointer(&server, server_close);
    return server;
}

void server_recheck_peers(Server *server) {
    if (server->remote)
        remote_recheck(server->remote);
}

void server_close(Server *server) {
    unlink(server->socket_path);
    listener_free(server->listener);
    g_clear_pointer(&server->remote, remote_close);
    while (server->connections.head)
        connection_free(server->connections.head->data);
    g_free(server->socket_path);
    g_free(server);
}
