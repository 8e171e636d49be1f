#include "tui/engines.h"

#include "base/text.h"

const Pair *engines_find(const GArray *engines, const char *name, Error **error) {
    g_autofree const char **names = g_new0(const char *, engines->len + 1);
    for (guint i = 0; i < engines->len; i++) {
        names[i] = g_array_index(engines, Pair, i).name;
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return &g_array_index(engines, Pair, i);
    }
    g_autofree char *hint = text_hint(name, names);
    error_set(error, ERROR_INPUT, "cordonrc names no engine '%s'%s", name, hint);
    return NULL;
}

static bool is_listed(const GArray *engines, const char *name) {
    for (guint i = 0; i < engines->len; i++)
        if (g_ascii_strcasecmp(g_array_index(engines, Pair, i).name, name) == 0)
            return true;
    return false;
}

static void list_once(GArray *engines, const char *name, const char *address) {
    if (!is_listed(engines, name))
        g_array_append_vals(engines, &(Pair){name, address}, 1);
}

GArray *engines_list(const Rc *rc, const Client *current) {
    GArray *engines = g_array_new(FALSE, FALSE, sizeof(Pair));
    if (current)
        list_once(engines, client_name(current), client_address(current));
    for (guint i = 0; i < rc->engines->len; i++) {
        const NamedEngine *named = rc->engines->pdata[i];
        list_once(engines, named->name, named->address);
    }
    list_once(engines, LOCAL_ENGINE, NULL);
    return engines;
}

// It takes the name that cordonrc gives that address, however either is spelt, so that an engine
// which is read-only there stays so.
static Client *open_address(ClientLoop *loop, const Rc *rc, const char *address, Error **error) {
    g_autofree char *location = client_locate(address, error);
    for (guint i = 0; location && i < rc->engines->len; i++) {
        const NamedEngine *named = rc->engines->pdata[i];
        if (g_str_equal(named->address, location))
            return client_new(loop, named->name, location, error);
    }
    return location ? client_new(loop, address, address, error) : NULL;
}

Client *engines_open(ClientLoop *loop, const Rc *rc, const char *name, Error **error) {
    g_autoptr(GArray) engines = engines_list(rc, NULL);
    if (strpbrk(name, ":/") && !is_listed(engines, name))
        return open_address(loop, rc, name, error);
    const Pair *engine = engines_find(engines, name, error);
    return engine ? client_new(loop, engine->name, engine->value, error) : NULL;
}

bool engine_is_read_only(const Rc *rc, const Client *client) {
    const NamedEngine *named = rc_engine(rc, client_name(client));
    return named && named->read_only;
}
