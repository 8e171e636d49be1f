#include "tui/actions/invocation_private.h"

#include <stdarg.h>
#include <stdio.h>

#define FORMAT_REST(text, format)                \
    do {                                         \
        va_list rest;                            \
        va_start(rest, format);                  \
        (text) = g_strdup_vprintf(format, rest); \
        va_end(rest);                            \
    } while (0)

typedef struct {
    void *data;
    GDestroyNotify destroy;
} Kept;

Invocation *invocation_new(Frontend *frontend, void *tag) {
    Invocation *invocation = g_new(Invocation, 1);
    *invocation = (Invocation){
        .frontend = frontend,
        .client = frontend->client,
        .tag = tag,
        .arguments = arguments_parse_partial((const char *[]){NULL}),
        .kept = g_array_new(false, false, sizeof(Kept)),
    };
    g_queue_push_tail(&frontend->running, invocation);
    return invocation;
}

static void detach(Invocation *invocation) {
    if (g_queue_remove(&invocation->frontend->running, invocation))
        client_cancel(invocation->client, invocation);
}

void invocation_free(Invocation *invocation) {
    detach(invocation);
    for (guint i = invocation->kept->len; i-- > 0;) {
        Kept kept = g_array_index(invocation->kept, Kept, i);
        kept.destroy(kept.data);
    }
    g_array_unref(invocation->kept);
    model_unref(invocation->preview);
    arguments_free(invocation->arguments);
    g_free(invocation);
}

Frontend *invocation_frontend(const Invocation *invocation) {
    return invocation->frontend;
}

Client *invocation_client(const Invocation *invocation) {
    return invocation->client;
}

void *invocation_tag(const Invocation *invocation) {
    return invocation->tag;
}

const char *const *invocation_operands(const Invocation *invocation, size_t index) {
    const GPtrArray *operands = invocation->arguments->operands;
    return (const char *const *)operands->pdata + MIN(index, operands->len);
}

const char *invocation_operand(const Invocation *invocation, size_t index) {
    return *invocation_operands(invocation, index);
}

const char *invocation_option(const Invocation *invocation, const char *option) {
    return arguments_option(invocation->arguments, option);
}

bool invocation_has(const Invocation *invocation, const char *option) {
    return invocation_option(invocation, option) != NULL;
}

Strings invocation_values(const Invocation *invocation, const char *option) {
    return arguments_values(invocation->arguments, option);
}

bool invocation_is_dry_run(const Invocation *invocation) {
    return invocation_has(invocation, "dry-run");
}

bool invocation_undoes(const Invocation *invocation) {
    return invocation->undoes;
}

void *invocation_keep(Invocation *invocation, void *data, GDestroyNotify destroy) {
    if (data)
        g_array_append_vals(invocation->kept, &(Kept){data, destroy}, 1);
    return data;
}

void invocation_set_state(Invocation *invocation, void *state) {
    invocation->state = state;
}

void *invocation_state(const Invocation *invocation) {
    return invocation->state;
}

void invocation_say(Invocation *invocation, const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_REST(text, format);
    invocation->frontend->ops->say(invocation->frontend, text);
}

void invocation_progress(Invocation *invocation, const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_REST(text, format);
    invocation->frontend->ops->progress(invocation->frontend, invocation, text);
}

void invocation_show_page(Invocation *invocation, const Page *page) {
    Frontend *frontend = invocation->frontend;
    frontend->ops->show_page(frontend, invocation, invocation->arguments->action->name, page);
}

void invocation_show_view(Invocation *invocation, const char *view, const char *subject,
                          const char *filter) {
    Frontend *frontend = invocation->frontend;
    frontend->ops->show_view(frontend, invocation, view_class_named(view), subject, filter);
}

bool invocation_print_json(Invocation *invocation, const void *reply) {
    if (!invocation_has(invocation, "json"))
        return false;
    g_autofree char *json = model_json(reply);
    puts(json);
    return true;
}

void invocation_print_reply(void *invocation, const void *reply, const Error *error) {
    if (!error)
        invocation_print_json(invocation, reply);
    invocation_finish(invocation, error);
}

void invocation_ask_secret(Invocation *invocation, const char *label,
                           void (*answered)(Invocation *invocation, const char *value)) {
    invocation->secret_answered = answered;
    invocation->frontend->ops->ask_secret(invocation->frontend, invocation, label);
}

void invocation_give_secret(Invocation *invocation, const char *value) {
    if (value)
        invocation->secret_answered(invocation, value);
    else
        invocation_cancel(invocation);
}

void invocation_blame(Invocation *invocation, const char *file) {
    invocation->blamed_file = file;
}

void invocation_finish(Invocation *invocation, const Error *error) {
    g_autoptr(Error) told = error ? error_copy(error) : NULL;
    if (told && invocation->blamed_file &&
        (told->kind == ERROR_INPUT || told->kind == ERROR_TOO_LARGE))
        error_prefix(&told, "%s", invocation->blamed_file);
    if (told)
        invocation->exit_status = error_exit_status(told->kind);
    detach(invocation); // first, so that the front end may abandon the others or free the client
    invocation->frontend->ops->done(invocation->frontend, invocation, told);
    invocation_free(invocation);
}

void invocation_fail(Invocation *invocation, ErrorKind kind, const char *format, ...) {
    g_autofree char *text = NULL;
    FORMAT_REST(text, format);
    g_autoptr(Error) error = NULL;
    error_set(&error, kind, "%s", text);
    invocation_finish(invocation, error);
}

void invocation_cancel(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    error_set_code(&error, ERROR_FAILED, "cancelled", "cancelled; nothing was changed");
    invocation_finish(invocation, error);
}

bool invocation_failed(Invocation *invocation, const Error *error) {
    if (error)
        invocation_finish(invocation, error);
    return error != NULL;
}

void invocation_exit(Invocation *invocation, int status) {
    invocation->exit_status = status;
    invocation_finish(invocation, NULL);
}

int invocation_exit_status(const Invocation *invocation) {
    return invocation->exit_status;
}
