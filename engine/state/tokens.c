#include "engine/state/tokens.h"

#include <string.h>
#include <sys/random.h>

enum { WAITING_LIMIT = 64 };

typedef struct {
    char *token; // RANDOM.REVISION.PROJECT
    char *actor;
    Preview *preview;
} Ticket;

struct Tokens {
    GPtrArray *tickets; // oldest first
};

static void ticket_free(void *data) {
    Ticket *ticket = data;
    g_free(ticket->token);
    g_free(ticket->actor);
    preview_unref(ticket->preview);
    g_free(ticket);
}

Tokens *tokens_new(void) {
    Tokens *tokens = g_new(Tokens, 1);
    tokens->tickets = g_ptr_array_new_with_free_func(ticket_free);
    return tokens;
}

void tokens_free(Tokens *tokens) {
    g_ptr_array_unref(tokens->tickets);
    g_free(tokens);
}

char *tokens_issue(Tokens *tokens, const Preview *preview, const char *actor) {
    guint64 random[2];
    if (getentropy(random, sizeof random) != 0)
        g_error("the kernel gives no random bytes");
    char *token = g_strdup_printf(
        "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x.%" G_GINT64_FORMAT ".%s", random[0],
        random[1], preview->before->revision, preview->before->project);
    Ticket *ticket = g_new(Ticket, 1);
    *ticket = (Ticket){g_strdup(token), g_strdup(actor), preview_ref(preview)};
    if (tokens->tickets->len == WAITING_LIMIT)
        g_ptr_array_remove_index(tokens->tickets, 0);
    g_ptr_array_add(tokens->tickets, ticket);
    return token;
}

const Preview *tokens_find(const Tokens *tokens, const char *token, const char *actor) {
    for (guint i = 0; i < tokens->tickets->len; i++) {
        const Ticket *ticket = tokens->tickets->pdata[i];
        if (strcmp(ticket->actor, actor) == 0 && strcmp(ticket->token, token) == 0)
            return ticket->preview;
    }
    return NULL;
}

void tokens_forget(Tokens *tokens, const char *project) {
    for (guint i = tokens->tickets->len; i-- > 0;) {
        const Ticket *ticket = tokens->tickets->pdata[i];
        if (strcmp(ticket->preview->before->project, project) == 0)
            g_ptr_array_remove_index(tokens->tickets, i);
    }
}

const char *token_origin(const char *token, int64_t *revision) {
    const char *dot = strchr(token, '.');
    if (!dot)
        return NULL;
    char *end;
    *revision = g_ascii_strtoll(dot + 1, &end, 10);
    return *end == '.' ? end + 1 : NULL;
}
