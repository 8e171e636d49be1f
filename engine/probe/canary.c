#include "engine/probe/canary.h"

#include <event2/http.h>
#include <string.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/socket.h"

EMBED_FILE(canary_manifest, "engine/probe/canary.json");

// Each function is one node.
typedef struct {
    const char *name, *kind, *config;
} OneNode;

static const OneNode functions[] = {
    {"fetch", "n.http.request",
     "{\"url\": \"{{ input.url }}\", \"headers\": {\"X-Token\": \"{{ $placeholder.TOKEN }}\"}}"},
    {"call", "n.function.call", "{\"function\": \"" CANARY "\"}"},
    {"recall", "n.kv.get", "{\"key\": \"" CANARY "\"}"},
    {"mail", "n.mail.send", "{}"},
};

static const OneNode own_pipeline = {CANARY, "n.http.request", "{\"url\": \"{{ input.url }}\"}"};

static char *document_of(const OneNode *node) {
    g_autoptr(json_t) document =
        json_pack("{ss ss s{ss} s{ss s[{ss ss s[s] so}] s[]}}", "apiVersion", "zebflow.com/v1",
                  "kind", "Pipeline", "metadata", "name", node->name, "spec", "id", node->name,
                  "nodes", "id", node->name, "kind", node->kind, "output_pins", "out", "config",
                  json_parse(node->config, strlen(node->config), node->name, NULL), "edges");
    return json_format(document);
}

static bool write_text(const char *folder, const char *name, const char *text, Error **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write_private(path, text, strlen(text), error);
}

static Package *make_package(const char *folder, Error **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_autofree char *name = g_strconcat(functions[i].name, ".zf.json", NULL);
        g_autofree char *document = document_of(&functions[i]);
        if (!write_text(folder, name, document, error))
            return NULL;
    }
    return write_text(folder, "definition.json", canary_manifest, error)
               ? package_read(folder, error)
               : NULL;
}

bool canary_make_files(Canary *canary, Error **error) {
    g_autofree char *folder = paths_state("probe-XXXXXX");
    if (!g_mkdtemp(folder))
        return error_set_errno(error, ERROR_FAILED, "cannot make %s", folder);
    canary->folder = g_steal_pointer(&folder);
    g_autofree char *document = document_of(&own_pipeline);
    return (canary->package = make_package(canary->folder, error)) &&
           (canary->pipeline = pipeline_parse(document, strlen(document), CANARY, error)) &&
           write_text(canary->folder, CANARY_FILE, CANARY, error) &&
           write_text(canary->folder, "files/" CANARY_FILE, CANARY, error);
}

void canary_remove_files(Canary *canary) {
    if (canary->folder)
        folder_remove(canary->folder);
    g_clear_pointer(&canary->folder, g_free);
    g_clear_pointer(&canary->package, package_unref);
    g_clear_pointer(&canary->pipeline, pipeline_unref);
}

static void answer(struct evhttp_request *request, void *data) {
    Canary *canary = data;
    canary->requests++;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

bool canary_listen(Canary *canary, Loop *loop, Error **error) {
    int port;
    int fd = socket_listen_loopback(&port, error);
    if (fd < 0)
        return false;
    evutil_make_socket_nonblocking(fd);
    canary->address = g_strdup_printf("127.0.0.1:%d", port);
    canary->origin = evhttp_new(loop_base(loop));
    evhttp_set_max_body_size(canary->origin, 0);
    evhttp_set_gencb(canary->origin, answer, canary);
    evhttp_accept_socket(canary->origin, fd);
    return true;
}

void canary_close(Canary *canary) {
    g_clear_pointer(&canary->origin, evhttp_free);
    g_clear_pointer(&canary->address, g_free);
}
