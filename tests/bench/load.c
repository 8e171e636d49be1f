// A closed loop of 16 connections through the loopback proxy that http_proxy names.
#include <http_parser.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "tests/bench/bench.h"

enum { CONNECTIONS = 16 };

typedef struct {
    int poller;
    struct sockaddr_in proxy;
    char *connect; // NULL unless each request gets a tunnel of its own
    char *get;
    unsigned expected_status;
    long answered, failed;
} Load;

typedef struct {
    int fd;
    bool tunnelling; // awaiting the answer to CONNECT
    bool complete;
    http_parser parser;
} Caller;

static int on_headers(http_parser *parser) {
    return ((Caller *)parser->data)->tunnelling; // 1 says that no body follows
}

static int on_complete(http_parser *parser) {
    ((Caller *)parser->data)->complete = true;
    return 0;
}

static void ask(Caller *caller, const char *request) {
    http_parser_init(&caller->parser, HTTP_RESPONSE);
    caller->parser.data = caller;
    caller->complete = false;
    send(caller->fd, request, strlen(request), MSG_NOSIGNAL);
}

static void dial(const Load *load, Caller *caller) {
    if (caller->fd > 0)
        close(caller->fd);
    caller->fd = socket(AF_INET, SOCK_STREAM, 0);
    // A failure shows as a hang-up, and is counted there.
    (void)connect(caller->fd, (const struct sockaddr *)&load->proxy, sizeof load->proxy);
    epoll_ctl(load->poller, EPOLL_CTL_ADD, caller->fd,
              &(struct epoll_event){.events = EPOLLIN, .data.ptr = caller});
    caller->tunnelling = load->connect != NULL;
    ask(caller, caller->tunnelling ? load->connect : load->get);
}

static void on_readable(Load *load, Caller *caller) {
    static const http_parser_settings settings = {.on_headers_complete = on_headers,
                                                  .on_message_complete = on_complete};
    char data[16384];
    ssize_t size = read(caller->fd, data, sizeof data);
    if (size >= 0)
        http_parser_execute(&caller->parser, &settings, data, size);
    if (!caller->complete && size > 0)
        return;
    if (!caller->complete || caller->parser.status_code != load->expected_status) {
        load->failed++;
        dial(load, caller);
    } else if (caller->tunnelling) {
        caller->tunnelling = false;
        ask(caller, load->get);
    } else {
        load->answered++;
        if (load->connect || !http_should_keep_alive(&caller->parser))
            dial(load, caller);
        else
            ask(caller, load->get);
    }
}

int load_main(char *const *arguments) {
    const char *mode = arguments[0], *host = arguments[1], *port = arguments[2];
    g_autoptr(GUri) proxy = g_uri_parse(g_getenv("http_proxy"), G_URI_FLAGS_NONE, NULL);
    bool tunnel = strcmp(mode, "tunnel") == 0;
    g_autofree char *authority = g_strjoin(":", host, port, NULL);
    g_autofree char *opening =
        g_strdup_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", authority, authority);
    g_autofree char *get =
        g_strdup_printf("GET %s%s/ HTTP/1.1\r\nHost: %s\r\n\r\n", tunnel ? "" : "http://",
                        tunnel ? "" : authority, authority);
    Load load = {.poller = epoll_create1(0),
                 .proxy = {AF_INET, htons(g_uri_get_port(proxy)), {htonl(INADDR_LOOPBACK)}},
                 .connect = tunnel ? opening : NULL,
                 .get = get,
                 .expected_status = strcmp(mode, "refused") == 0 ? 403 : 200};
    use_core(1);
    Caller callers[CONNECTIONS] = {0};
    double began = now_ms(), duration = strtod(arguments[3], NULL);
    for (size_t i = 0; i < CONNECTIONS; i++)
        dial(&load, &callers[i]);
    puts("{\"started\":true}");
    fflush(stdout);
    double most_per_ms = arguments[4] ? strtod(arguments[4], NULL) / 1000 : G_MAXDOUBLE;
    while (now_ms() - began < duration) {
        if ((double)load.answered / most_per_ms > now_ms() - began)
            g_usleep(1000);
        struct epoll_event ready[CONNECTIONS];
        for (int count = epoll_wait(load.poller, ready, CONNECTIONS, 100); count > 0; count--)
            on_readable(&load, ready[count - 1].data.ptr);
    }
    printf("{\"answered\":%ld,\"failed\":%ld,\"ms\":%.1f}\n", load.answered, load.failed,
           now_ms() - began);
    return 0;
}
