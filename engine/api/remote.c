#include "engine/api/remote.h"

#include <event2/bufferevent_ssl.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include "base/identity.h"
#include "base/paths.h"
#include "base/socket.h"
#include "engine/api/connection.h"
#include "engine/loop/listener.h"
#include "engine/peers/peers.h"

enum { MOST_STRANGERS = 128 };

struct Remote {
    Engine *engine;
    SSL_CTX *tls;
    Listener *listener;
    GQueue connections;
    Door door;
};

static char *key_of(const Connection *connection) {
    const SSL *tls = bufferevent_openssl_get_ssl(connection->socket);
    const X509 *certificate = tls ? SSL_get0_peer_certificate(tls) : NULL;
    return certificate ? identity_fingerprint(certificate) : NULL;
}

static const Peer *peer_of(const Connection *connection) {
    g_autofree char *key = key_of(connection);
    return key ? peers_approved(connection->engine->peers, key) : NULL;
}

static void identify(Connection *connection) {
    const Peer *peer = connection->role == ROLE_STRANGER ? peer_of(connection) : NULL;
    if (peer) {
        // The prefix keeps a peer from passing as a local user in the ledger.
        g_autofree char *actor = g_strconcat("peer:", peer->name, NULL);
        connection_identify(connection, peer->role, actor);
    }
}

void remote_recheck(Remote *remote) {
    for (GList *link = remote->connections.head, *next; link; link = next) {
        next = link->next;
        Connection *connection = link->data;
        if (connection->role == ROLE_STRANGER)
            continue;
        const Peer *peer = peer_of(connection);
        if (!peer || peer->role != connection->role)
            connection_free(connection);
    }
}

char *remote_key(const Request *request) {
    return key_of(request->connection);
}

char *remote_pairing_code(const Request *request) {
    SSL *tls = bufferevent_openssl_get_ssl(request->connection->socket);
    return tls ? identity_pairing_code(tls) : NULL;
}

// The oldest makes way, so that idle strangers cannot lock out a peer who has yet to speak.
static void limit_strangers(const Remote *remote) {
    int strangers = 0;
    for (GList *link = remote->connections.tail; link; link = link->prev)
        if (((Connection *)link->data)->role == ROLE_STRANGER && ++strangers == MOST_STRANGERS) {
            connection_free(link->data);
            return;
        }
}

static void on_accept(int fd, void *data) {
    Remote *remote = data;
    limit_strangers(remote);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct bufferevent *socket =
        bufferevent_openssl_socket_new(loop_base(remote->engine->loop), fd, SSL_new(remote->tls),
                                       BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    connection_new(remote->engine, socket, &remote->connections, &remote->door);
}

// The handshake proves that the caller holds its key. Who that is, the list of peers says.
static int accept_any_issuer(G_GNUC_UNUSED X509_STORE_CTX *chain, G_GNUC_UNUSED void *data) {
    return 1;
}

static SSL_CTX *tls_new(Error **error) {
    g_autofree char *path = paths_state("engine-identity.pem");
    g_autoptr(Identity) identity = identity_open(path, error);
    if (!identity)
        return NULL;
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(tls, accept_any_issuer, NULL);
    // Without resumption, every connection proves both keys afresh.
    SSL_CTX_set_num_tickets(tls, 0);
    if (SSL_CTX_use_cert_and_key(tls, identity->certificate, identity->key, NULL, 1) != 1) {
        error_set(error, ERROR_INPUT, "%s: the key does not belong to the certificate", path);
        g_clear_pointer(&tls, SSL_CTX_free);
    }
    return tls;
}

static bool listen_on(Remote *remote, const char *place, Error **error) {
    g_autofree char *url = g_strconcat("https://", place, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || port <= 0 ||
        !*host)
        return error_set(error, ERROR_INPUT, "listen: '%s' is not HOST:PORT", place);
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo *found;
    int failure =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return error_set(error, ERROR_INPUT, "listen: %s: %s", host, gai_strerror(failure));
    int fd = socket_listen_tcp(found->ai_addr, found->ai_addrlen, place, error);
    if (fd >= 0)
        remote->listener = listener_new(loop_base(remote->engine->loop), fd, on_accept, remote);
    freeaddrinfo(found);
    return remote->listener != NULL;
}

Remote *remote_open(Engine *engine, void (*route)(Request *request), Error **error) {
    Remote *remote = g_new(Remote, 1);
    *remote = (Remote){.engine = engine, .tls = tls_new(error), .door = {identify, route}};
    if (!remote->tls || !listen_on(remote, engine->config->listen, error))
        g_clear_pointer(&remote, remote_close);
    return remote;
}

void remote_close(Remote *remote) {
    g_clear_pointer(&remote->listener, listener_free);
    while (remote->connections.head)
        connection_free(remote->connections.head->data);
    SSL_CTX_free(remote->tls);
    g_free(remote);
}
