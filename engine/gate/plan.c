#include "engine/gate/plan.h"

#include <string.h>

#include "engine/gate/mounts.h"
#include "engine/gate/network.h"

#define PROXY_PORT G_STRINGIFY(NETWORK_PROXY_PORT)
#define PROXY_URL "http://" NETWORK_PROXY_HOST ":" PROXY_PORT

static const char *const isolation[] = {
    "--unshare-all",     "--share-net", // the network namespace is ours, and already entered
    "--unshare-user",    "--disable-userns", "--cap-drop", "ALL",        "--new-session",
    "--die-with-parent", "--hostname",       "localhost",  "--clearenv", NULL,
};

// Set last, so that a variable passed through cannot turn the proxy off.
static const struct {
    const char *name, *value;
} fixed_variables[] = {
    {"HOME", MOUNTS_HOME},
    {"http_proxy", PROXY_URL},
    {"https_proxy", PROXY_URL},
    {"all_proxy", PROXY_URL},
    {"no_proxy", ""},
    {"HTTP_PROXY", PROXY_URL},
    {"HTTPS_PROXY", PROXY_URL},
    {"ALL_PROXY", PROXY_URL},
    {"NO_PROXY", ""},
    {"NODE_USE_ENV_PROXY", "1"},
    {"GLOBAL_AGENT_HTTP_PROXY", PROXY_URL},
    {"YARN_HTTP_PROXY", PROXY_URL},
    {"YARN_HTTPS_PROXY", PROXY_URL},
    {"JAVA_TOOL_OPTIONS", "-Dhttp.proxyHost=" NETWORK_PROXY_HOST " -Dhttp.proxyPort=" PROXY_PORT
                          " -Dhttps.proxyHost=" NETWORK_PROXY_HOST " -Dhttps.proxyPort=" PROXY_PORT
                          " -Dhttp.nonProxyHosts="},
};

Plan *plan_new(const char *folder) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){
        .argv = g_ptr_array_new_with_free_func(g_free),
        .environment = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .read = g_ptr_array_new_with_free_func(g_free),
        .write = g_ptr_array_new_with_free_func(g_free),
        .links = g_ptr_array_new_with_free_func(g_free),
        .search = g_ptr_array_new_with_free_func(g_free),
        .folder = g_strdup(folder),
        .umask = 077,
    };
    return plan;
}

void plan_free(Plan *plan) {
    g_ptr_array_unref(plan->argv);
    g_hash_table_unref(plan->environment);
    g_ptr_array_unref(plan->read);
    g_ptr_array_unref(plan->write);
    g_ptr_array_unref(plan->links);
    g_ptr_array_unref(plan->search);
    g_free(plan->folder);
    g_free(plan->own_files);
    g_free(plan);
}

void plan_add(GPtrArray *list, const char *const *items) {
    for (; *items; items++)
        g_ptr_array_add(list, g_strdup(*items));
}

void plan_pass_variables(Plan *plan, const char *const *names, char **environment) {
    for (; *names; names++) {
        const char *value = g_environ_getenv(environment, *names);
        if (value)
            g_hash_table_insert(plan->environment, g_strdup(*names), g_strdup(value));
    }
}

static void add_environment(GString *options, const Plan *plan) {
    g_autoptr(GString) path = g_string_new(NULL);
    for (guint i = 0; i < plan->search->len; i++)
        g_string_append_printf(path, "%s:", (const char *)plan->search->pdata[i]);
    g_string_append(path, "/usr/local/bin:/usr/bin:/bin");
    OPTIONS_ADD(options, "--setenv", "PATH", path->str);

    GHashTableIter variables;
    g_hash_table_iter_init(&variables, plan->environment);
    for (void *name, *value; g_hash_table_iter_next(&variables, &name, &value);)
        OPTIONS_ADD(options, "--setenv", name, value);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_variables); i++)
        OPTIONS_ADD(options, "--setenv", fixed_variables[i].name, fixed_variables[i].value);
}

GString *plan_options(const Plan *plan, Error **error) {
    g_autoptr(GString) options = g_string_new(NULL);
    options_add_words(options, isolation);
    options_add_descriptor(options, "--info-fd", PLAN_FD_INFO);
    options_add_descriptor(options, "--seccomp", PLAN_FD_SECCOMP);
    add_environment(options, plan);
    if (!mounts_add(options, plan, error))
        return NULL;
    OPTIONS_ADD(options, "--chdir", plan->folder);
    return g_steal_pointer(&options);
}
