#include "tests/support/origin.h"

#include <http_parser.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/identity.h"
#include "base/socket.h"

struct Origin {
    int listener, port;
    SSL_CTX *tls;
    char *ca_file;
    GThread *acceptor;
    GMutex lock; // over the rest
    char *answer;
    json_t *requests;
    GPtrArray *visits;
    int open;
};

typedef struct {
    Origin *origin;
    int fd;
    GThread *thread;
    SSL *tls;
    GString *target, *name, *value, *body;
    json_t *headers;
} Visit;

static bool send_bytes(const Visit *visit, const char *data, size_t size) {
    return visit->tls ? size == 0 || SSL_write(visit->tls, data, (int)size) > 0
                      : file_write_all(visit->fd, data, size);
}

static bool respond(const Visit *visit, long status, const char *header, const char *body) {
    g_autofree char *text =
        g_strdup_printf("HTTP/1.1 %ld Status\r\n%s\r\nContent-Length: %zu\r\n\r\n%s", status,
                        header, strlen(body), body);
    return send_bytes(visit, text, strlen(text));
}

static bool send_filler(const Visit *visit, long count) {
    g_autofree char *head =
        g_strdup_printf("HTTP/1.1 200 OK\r\nContent-Length: %ld\r\n\r\n", count);
    const long block = 64 << 10;
    g_autofree char *filler = g_strnfill(block, 'x');
    bool sent = send_bytes(visit, head, strlen(head));
    for (; sent && count > 0; count -= block)
        sent = send_bytes(visit, filler, MIN(count, block));
    return sent;
}

static long number_in(GHashTable *query, const char *name, long fallback) {
    const char *text = query ? g_hash_table_lookup(query, name) : NULL;
    return text ? strtol(text, NULL, 10) : fallback;
}

static bool send_headers(const Visit *visit, long count) {
    g_autoptr(GString) headers = g_string_new("a:b");
    while (--count > 0)
        g_string_append(headers, "\r\na:b");
    return respond(visit, 200, headers->str, "");
}

static bool answer(const Visit *visit, const char *echo, const char *usual) {
    static const char json_type[] = "Content-Type: application/json";
    const char *target = visit->target->str, *mark = strchr(target, '?');
    g_autoptr(GHashTable) query = mark ? g_uri_parse_params(mark + 1, -1, "&", 0, NULL) : NULL;
    if (g_str_has_prefix(target, "/redirect?")) {
        g_autofree char *location =
            g_strconcat("Location: ", g_hash_table_lookup(query, "to"), NULL);
        return respond(visit, number_in(query, "status", 302), location, "");
    }
    if (g_str_has_prefix(target, "/bytes?"))
        return send_filler(visit, number_in(query, "count", 0));
    if (g_str_has_prefix(target, "/headers?"))
        return send_headers(visit, number_in(query, "count", 1));
    if (g_str_has_prefix(target, "/status?"))
        return respond(visit, number_in(query, "code", 200), json_type, usual);
    return g_str_has_prefix(target, "/hang") ||
           respond(visit, 200, json_type, g_str_has_prefix(target, "/echo") ? echo : usual);
}

static void end_header(const Visit *visit) {
    if (visit->name->len > 0)
        json_object_set_new(visit->headers, g_string_ascii_down(visit->name)->str,
                            json_of_text(visit->value->str));
    g_string_truncate(visit->name, 0);
    g_string_truncate(visit->value, 0);
}

static int on_url(http_parser *parser, const char *text, size_t size) {
    return !g_string_append_len(((Visit *)parser->data)->target, text, (gssize)size);
}

static int on_name(http_parser *parser, const char *text, size_t size) {
    const Visit *visit = parser->data;
    if (visit->value->len > 0)
        end_header(visit);
    return !g_string_append_len(visit->name, text, (gssize)size);
}

static int on_value(http_parser *parser, const char *text, size_t size) {
    if (size == 0)
        end_header(parser->data);
    return !g_string_append_len(((Visit *)parser->data)->value, text, (gssize)size);
}

static int on_body(http_parser *parser, const char *text, size_t size) {
    return !g_string_append_len(((Visit *)parser->data)->body, text, (gssize)size);
}

static int on_complete(http_parser *parser) {
    Visit *visit = parser->data;
    end_header(visit);
    json_t *request = json_pack("{ss so so so}", "method", http_method_str(parser->method),
                                "target", json_of_text(visit->target->str), "headers",
                                visit->headers, "body", json_of_text(visit->body->str));
    visit->headers = json_object();
    g_autofree char *echo = json_format(request);
    g_mutex_lock(&visit->origin->lock);
    json_array_append_new(visit->origin->requests, request);
    g_autofree char *usual = g_strdup(visit->origin->answer);
    g_mutex_unlock(&visit->origin->lock);
    bool sent = answer(visit, echo, usual);
    g_string_truncate(visit->target, 0);
    g_string_truncate(visit->body, 0);
    return !sent || !http_should_keep_alive(parser);
}

static void read_requests(Visit *visit) {
    static const http_parser_settings settings = {.on_url = on_url,
                                                  .on_header_field = on_name,
                                                  .on_header_value = on_value,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_complete};
    http_parser parser;
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = visit;
    char data[16384];
    while (HTTP_PARSER_ERRNO(&parser) == HPE_OK) {
        ssize_t size = visit->tls ? SSL_read(visit->tls, data, sizeof data)
                                  : read(visit->fd, data, sizeof data);
        if (size <= 0)
            break;
        http_parser_execute(&parser, &settings, data, size);
    }
}

static void *serve(void *data) {
    Visit *visit = data;
    g_autoptr(GString) target = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    visit->target = target;
    visit->name = name;
    visit->value = value;
    visit->body = body;
    visit->headers = json_object();
    visit->tls = visit->origin->tls ? SSL_new(visit->origin->tls) : NULL;
    if (!visit->tls || (SSL_set_fd(visit->tls, visit->fd) && SSL_accept(visit->tls) > 0))
        read_requests(visit);
    SSL_free(visit->tls);
    json_decref(visit->headers);
    g_mutex_lock(&visit->origin->lock);
    close(g_steal_fd(&visit->fd));
    visit->origin->open--;
    g_mutex_unlock(&visit->origin->lock);
    return NULL;
}

static void *accept_visits(void *data) {
    Origin *origin = data;
    for (int fd;
         (fd = TEMP_FAILURE_RETRY(accept4(origin->listener, NULL, NULL, SOCK_CLOEXEC))) >= 0;) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        Visit *visit = g_new(Visit, 1);
        *visit = (Visit){.origin = origin, .fd = fd};
        g_mutex_lock(&origin->lock);
        g_ptr_array_add(origin->visits, visit);
        origin->open++;
        g_mutex_unlock(&origin->lock);
        visit->thread = g_thread_new("origin", serve, visit);
    }
    return NULL;
}

static Origin *start(SSL_CTX *tls) {
    signal(SIGPIPE, SIG_IGN);
    Origin *origin = g_new(Origin, 1);
    *origin = (Origin){.tls = tls,
                       .answer = g_strdup("{\"ok\":true}"),
                       .requests = json_array(),
                       .visits = g_ptr_array_new_with_free_func(g_free)};
    origin->listener = socket_listen_loopback(&origin->port, NULL);
    assert_true(origin->listener >= 0);
    origin->acceptor = g_thread_new("origin", accept_visits, origin);
    return origin;
}

Origin *origin_start(void) {
    return start(NULL);
}

Origin *origin_start_tls(const char *hosts) {
    g_autoptr(Identity) identity = identity_generate(hosts);
    g_autofree char *pem = identity_certificate_pem(identity);
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    assert_true(SSL_CTX_use_cert_and_key(tls, identity->certificate, identity->key, NULL, 1));
    Origin *origin = start(tls);
    origin->ca_file = write_file(scratch_folder(), "ca.pem", pem);
    return origin;
}

void origin_free(Origin *origin) {
    shutdown(origin->listener, SHUT_RDWR);
    g_thread_join(origin->acceptor);
    close(origin->listener);
    for (guint i = 0; i < origin->visits->len; i++) {
        const Visit *visit = origin->visits->pdata[i];
        g_mutex_lock(&origin->lock);
        shutdown(visit->fd, SHUT_RDWR);
        g_mutex_unlock(&origin->lock);
        g_thread_join(visit->thread);
    }
    g_ptr_array_unref(origin->visits);
    json_decref(origin->requests);
    SSL_CTX_free(origin->tls);
    g_free(origin->ca_file);
    g_free(origin->answer);
    g_free(origin);
}

int origin_port(const Origin *origin) {
    return origin->port;
}

const char *origin_ca_file(const Origin *origin) {
    return origin->ca_file;
}

void origin_answer(Origin *origin, const char *json) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&origin->lock);
    g_free(origin->answer);
    origin->answer = g_strdelimit(g_strdup(json), "`", '"');
}

int origin_connections(Origin *origin) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&origin->lock);
    return (int)origin->visits->len;
}

int origin_open_connections(Origin *origin) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&origin->lock);
    return origin->open;
}

int origin_request_count(Origin *origin) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&origin->lock);
    return (int)json_array_size(origin->requests);
}

const json_t *origin_request(Origin *origin, int index) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&origin->lock);
    return json_array_get(origin->requests,
                          index < 0 ? json_array_size(origin->requests) + index : (size_t)index);
}
