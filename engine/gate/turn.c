#include "engine/gate/turn.h"

#include <string.h>

enum { HTTP_PORT = 80, SKIP_BODY = 1 };

static const char *const dropped_fields[] = {"host:", "proxy-connection:", "proxy-authorization:"};

static int on_url(http_parser *parser, const char *at, size_t length) {
    g_string_append_len(((Turn *)parser->data)->url, at, (gssize)length);
    return 0;
}

static void end_line(Turn *turn) {
    if (!turn->in_value)
        return;
    GString *fields = turn->fields;
    g_string_append(fields, "\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(dropped_fields); i++)
        if (g_ascii_strncasecmp(fields->str + turn->line_start, dropped_fields[i],
                                strlen(dropped_fields[i])) == 0)
            g_string_truncate(fields, turn->line_start);
    turn->line_start = fields->len;
    turn->in_value = false;
}

static int on_field(http_parser *parser, const char *at, size_t length) {
    Turn *turn = parser->data;
    if (turn->head_read)
        return 0;
    end_line(turn);
    g_string_append_len(turn->fields, at, (gssize)length);
    // The parser lets "Host :" through, which an origin might take for a second Host.
    return memchr(at, ' ', length) != NULL;
}

static int on_value(http_parser *parser, const char *at, size_t length) {
    Turn *turn = parser->data;
    if (turn->head_read)
        return 0;
    if (!turn->in_value)
        g_string_append(turn->fields, ": ");
    turn->in_value = true;
    g_string_append_len(turn->fields, at, (gssize)length);
    return 0;
}

static int on_request_head(http_parser *parser) {
    Turn *turn = parser->data;
    end_line(turn);
    turn->head_read = true;
    turn->keep_alive = http_should_keep_alive(parser);
    http_parser_pause(parser, true);
    return 0;
}

static int on_request_end(http_parser *parser) {
    ((Turn *)parser->data)->request_read = true;
    http_parser_pause(parser, true);
    return 0;
}

static int on_response_head(http_parser *parser) {
    const Turn *turn = parser->data;
    bool bodiless = turn->request.method == HTTP_HEAD ||
                    parser->status_code == HTTP_STATUS_NO_CONTENT ||
                    parser->status_code == HTTP_STATUS_NOT_MODIFIED;
    return bodiless ? SKIP_BODY : 0;
}

static int on_response_end(http_parser *parser) {
    Turn *turn = parser->data;
    if (parser->status_code < HTTP_STATUS_OK && !turn_is_upgraded(turn))
        return 0;
    turn->response_read = true;
    turn->keep_alive &= http_should_keep_alive(parser) != 0;
    http_parser_pause(parser, true);
    return 0;
}

static const http_parser_settings request_settings = {.on_url = on_url,
                                                      .on_header_field = on_field,
                                                      .on_header_value = on_value,
                                                      .on_headers_complete = on_request_head,
                                                      .on_message_complete = on_request_end};
static const http_parser_settings response_settings = {.on_headers_complete = on_response_head,
                                                       .on_message_complete = on_response_end};

void turn_init(Turn *turn) {
    turn->url = g_string_new(NULL);
    turn->fields = g_string_new(NULL);
    turn_reset(turn);
}

void turn_reset(Turn *turn) {
    *turn = (Turn){.request.data = turn,
                   .response.data = turn,
                   .url = g_string_truncate(turn->url, 0),
                   .fields = g_string_truncate(turn->fields, 0)};
    http_parser_init(&turn->request, HTTP_REQUEST);
    http_parser_init(&turn->response, HTTP_RESPONSE);
}

void turn_clear(Turn *turn) {
    g_string_free(turn->url, true);
    g_string_free(turn->fields, true);
}

static size_t parse(http_parser *parser, const http_parser_settings *settings, const char *bytes,
                    size_t size) {
    if (size == 0) // which the parser would take for the end of the stream
        return 0;
    size_t used = http_parser_execute(parser, settings, bytes, size);
    if (parser->http_errno == HPE_PAUSED)
        http_parser_pause(parser, false);
    ((Turn *)parser->data)->malformed |= parser->http_errno != HPE_OK;
    return used;
}

size_t turn_read_head(Turn *turn, const char *bytes, size_t size) {
    size_t used = turn_read_body(turn, bytes, size);
    // The parser pauses just short of the head's last byte, which may also end the request.
    if (turn->head_read && used < size)
        used += turn_read_body(turn, bytes + used, 1);
    return used;
}

size_t turn_read_body(Turn *turn, const char *bytes, size_t size) {
    return parse(&turn->request, &request_settings, bytes, size);
}

size_t turn_read_response(Turn *turn, const char *bytes, size_t size) {
    return parse(&turn->response, &response_settings, bytes, size);
}

bool turn_is_tunnel(const Turn *turn) {
    return turn->request.method == HTTP_CONNECT;
}

bool turn_is_upgraded(const Turn *turn) {
    return turn->response.status_code == HTTP_STATUS_SWITCHING_PROTOCOLS;
}

static bool split_url(const Turn *turn, struct http_parser_url *parts) {
    http_parser_url_init(parts);
    return http_parser_parse_url(turn->url->str, turn->url->len, turn_is_tunnel(turn), parts) == 0;
}

Target *turn_target(const Turn *turn, Error **error) {
    const char *url = turn->url->str;
    struct http_parser_url parts;
    if (!split_url(turn, &parts) || parts.field_data[UF_HOST].len == 0) {
        error_set(error, ERROR_INPUT, "must include a host and a valid port");
        return NULL;
    }
    if (!turn_is_tunnel(turn) && g_ascii_strncasecmp(url, "http:", strlen("http:")) != 0) {
        error_set(error, ERROR_INPUT, "must use http, or go through a CONNECT tunnel");
        return NULL;
    }
    g_autofree char *host =
        g_strndup(url + parts.field_data[UF_HOST].off, parts.field_data[UF_HOST].len);
    return target_from_host(host, parts.field_set & 1 << UF_PORT ? parts.port : HTTP_PORT, error);
}

GString *turn_forward_head(const Turn *turn, const Target *target) {
    const char *authority = strstr(turn->url->str, "//") + strlen("//");
    const char *path = authority + strcspn(authority, "/?#");
    GString *head = g_string_sized_new(turn->url->len + turn->fields->len + 64);
    g_string_append(head, http_method_str(turn->request.method));
    g_string_append(head, *path == '/' ? " " : " /");
    g_string_append_len(head, path, (gssize)strcspn(path, "#"));
    g_string_append(head, turn->request.http_minor ? " HTTP/1.1\r\nHost: " : " HTTP/1.0\r\nHost: ");
    g_string_append(head, target->host);
    if (target->port != HTTP_PORT)
        g_string_append_printf(head, ":%u", target->port);
    g_string_append(head, "\r\n");
    g_string_append_len(head, turn->fields->str, (gssize)turn->fields->len);
    return g_string_append(head, "\r\n");
}
