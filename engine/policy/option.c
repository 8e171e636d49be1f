#include "engine/policy/option.h"

#include <string.h>

#include "base/text.h"
#include "engine/net/address.h"
#include "engine/net/host.h"
#include "engine/policy/path.h"

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define HELPERS "math.imul,math.u32,time.now"

// HOST or HOST:PORT, as Zebflow's lists for `fetch` have it.
static char *fold_fetch_host(const char *text, Error **error) {
    const char *colon = strrchr(text, ':');
    guint64 port;
    if (!colon || (colon != strchr(text, ':') && colon[-1] != ']') ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, &port, NULL))
        return host_pattern_fold(text, error);
    g_autofree char *host = g_strndup(text, colon - text);
    g_autofree char *pattern = host_pattern_fold(host, error);
    return pattern ? g_strdup_printf("%s:%u", pattern, (unsigned)port) : NULL;
}

static char *fold_variable(const char *text, Error **error) {
    if (!g_ascii_isdigit(*text) && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
        return g_strdup(text);
    error_set(error, ERROR_INPUT, "'%s' is not the name of an environment variable", text);
    return NULL;
}

static char *fold_helper(const char *text, Error **error) {
    g_auto(GStrv) helpers = text_split_list(HELPERS);
    for (GStrv helper = helpers; *helper; helper++)
        if (g_ascii_strcasecmp(text, *helper) == 0)
            return g_strdup(*helper);
    error_set(error, ERROR_INPUT, "'%s' is not one of " HELPERS, text);
    return NULL;
}

static char *fold_root(const char *text, Error **error) {
    char *root = path_fold_relative(*text ? text : ".", error);
    if (root && strcmp(root, ".") == 0)
        *root = '\0';
    return root;
}

#define OPENING_FLAG .type = OPTION_FLAG, .own_code_only = true
#define OPENING_LIST(check) .type = OPTION_LIST, .fold = (check), .own_code_only = true
#define NUMBER(usual, least, most) \
    .type = OPTION_NUMBER, .standard = (usual), .minimum = (least), .maximum = (most)
#define DURATION(...) NUMBER(__VA_ARGS__), .unit = UNIT_MS
#define SIZE(...) NUMBER(__VA_ARGS__), .unit = UNIT_BYTES

static const Option options[SANDBOX_KEY_COUNT] = {
    [SANDBOX_ALLOW_NET] =
        {
            "dangerZone.allowNet",
            OPENING_FLAG,
            .help = "Lets the project's own scripts fetch public hosts. Bundles' scripts are then "
                    "refused, because the host guard could not check them.",
            .opens = "this project's own scripts can fetch any public host",
        },
    [SANDBOX_ALLOW_NET_HOSTS] =
        {
            "dangerZone.allowNetHosts",
            OPENING_LIST(fold_fetch_host),
            .risk = WIDENS_TOWARD_NONE,
            .help =
                "Confines allowNet to these hosts (HOST, *.DOMAIN or HOST:PORT). Empty means any.",
            .opens = "allowNet reaches more hosts",
        },
    [SANDBOX_ALLOW_RUN] =
        {
            "dangerZone.allowRun",
            OPENING_FLAG,
            .help =
                "Gives the project's own scripts n.run(argv), which runs a program in a sandbox.",
            .opens = "this project's own scripts can run programs",
        },
    [SANDBOX_ALLOW_ENV_KEYS] =
        {
            "dangerZone.allowEnvKeys",
            OPENING_LIST(fold_variable),
            .help = "The engine's environment variables that n.run passes on.",
            .opens = "programs that scripts run can read more of the engine's environment",
        },
    [SANDBOX_ALLOW_READ_PATHS] =
        {
            "dangerZone.allowReadPaths",
            OPENING_LIST(path_fold_absolute),
            .help = "Absolute paths that a program started by n.run can read.",
            .opens = "programs that scripts run can read more of this machine",
        },
    [SANDBOX_ALLOW_WRITE_PATHS] =
        {
            "dangerZone.allowWritePaths",
            OPENING_LIST(path_fold_absolute),
            .help = "Absolute paths that a program started by n.run can write.",
            .opens = "programs that scripts run can write to more of this machine",
        },
    [SANDBOX_ALLOW_DYNAMIC_CODE] =
        {
            "dangerZone.allowDynamicCode",
            OPENING_FLAG,
            .help = "Lets the project's own scripts use eval and Function.",
            .opens = "this project's own scripts can run text as code",
        },
    [SANDBOX_ALLOW_TIMERS] =
        {
            "dangerZone.allowTimers",
            OPENING_FLAG,
            .help = "Lets the project's own scripts use setTimeout.",
            .opens = "this project's own scripts can wait on timers",
        },
    [SANDBOX_ALLOW_UNBOUNDED_LIMITS] =
        {
            "dangerZone.allowUnboundedLimits",
            OPENING_FLAG,
            .help =
                "Lifts the ranges of the script time and size limits, for the project's own code.",
            .opens = "this project's own scripts can be given limits beyond the usual ranges",
        },
    [SANDBOX_ALLOW_IMPORT] =
        {
            "dangerZone.allowImport",
            OPENING_FLAG,
            .inert = true,
            .help = "No effect here: scripts have no module loader.",
            .opens = "scripts can import modules, where Zebflow runs them",
        },
    [SANDBOX_DISABLE_LOOP_GUARDS] =
        {
            "dangerZone.disableLoopGuards",
            OPENING_FLAG,
            .inert = true,
            .help = "No effect here: a deadline stops loops, not a counter.",
            .opens = "scripts' loops go uncounted, where Zebflow runs them",
        },
    [SANDBOX_EXTERNAL_FETCH_HOSTS] =
        {
            "allowList.externalFetchHosts",
            OPENING_LIST(fold_fetch_host),
            .help = "Hosts (HOST, *.DOMAIN or HOST:PORT) that the project's own scripts can fetch. "
                    "With any entry, bundles' scripts are refused.",
            .opens = "this project's own scripts can fetch the listed hosts",
        },
    [SANDBOX_PRIVATE_NET_ALLOW] =
        {
            "privateNet.allow",
            OPENING_LIST(address_rule_fold),
            .help =
                "Private ADDR:PORT pairs that the project's own pipelines can reach. It needs an "
                "engine started with --allow-private-net.",
            .opens = "this project's own pipelines can reach the listed private addresses",
        },
    [SANDBOX_LOCAL_FETCH_ROOT] =
        {
            "localFetchRoot",
            .type = OPTION_TEXT,
            .risk = WIDENS_TOWARD_NONE,
            .fold = fold_root,
            .own_code_only = true,
            .help = "The folder, within the project's files, from which its own scripts' "
                    "fetch(\"/path\") reads. Empty means all of them.",
            .opens = "this project's own scripts can read more of its files",
        },
    [SANDBOX_CAPABILITIES] =
        {
            "capabilities",
            .type = OPTION_LIST,
            .standard_entries = HELPERS,
            .fold = fold_helper,
            .help = "The helpers that scripts find on n.",
            .opens = "scripts get more of the helpers on n",
        },
    [SANDBOX_TIMEOUT_MS] =
        {
            "timeoutMs",
            DURATION(1000, 5, 60000),
            .liftable = true,
            .help = "How long a script can compute.",
            .opens = "scripts can compute for longer",
        },
    [SANDBOX_HOST_KILL_TIMEOUT_MS] =
        {
            "hostKillTimeoutMs",
            DURATION(1500, 10, 120000),
            .liftable = true,
            .help = "How long a script can last, waiting included. It is kept above timeoutMs.",
            .opens = "scripts can last longer",
        },
    [SANDBOX_MAX_SOURCE_BYTES] =
        {
            "maxSourceBytes",
            SIZE(128 * KIB, KIB, MIB),
            .liftable = true,
            .help = "The size of a script's source.",
            .opens = "larger scripts can run",
        },
    [SANDBOX_MAX_OUTPUT_BYTES] =
        {
            "maxOutputBytes",
            SIZE(256 * KIB, 256, MIB),
            .liftable = true,
            .help = "The size of what a script returns, and of a file that it fetches.",
            .opens = "scripts can read and return more",
        },
    [SANDBOX_MAX_OPS] =
        {
            "maxOps",
            NUMBER(1000000, 1000, 50000000),
            .liftable = true,
            .inert = true,
            .help = "No effect here: a deadline stops loops, not a counter.",
            .opens = "scripts can loop for longer, where Zebflow runs them",
        },
    [SANDBOX_WALL_CLOCK_MS] =
        {
            "limits.wallClockMs",
            DURATION(30000, 10, 3600000),
            .help = "How long one call of a bundle's node can last.",
            .opens = "calls of bundles can last longer",
        },
    [SANDBOX_PIPELINE_WALL_CLOCK_MS] =
        {
            "limits.pipelineWallClockMs",
            DURATION(120000, 10, 3600000),
            .help = "How long one run of a project's pipeline can last.",
            .opens = "pipelines can run for longer",
        },
    [SANDBOX_MEMORY_BYTES] =
        {
            "limits.memoryBytes",
            SIZE(128 * MIB, 16 * MIB, 4096 * MIB),
            .help = "The memory that a script or a WASM module can take.",
            .opens = "scripts and WASM can take more memory",
        },
    [SANDBOX_OUTBOUND_CALLS] =
        {
            "limits.outboundCalls",
            NUMBER(64, 0, 100000),
            .help = "How many outbound calls one run can make.",
            .opens = "each run can make more outbound calls",
        },
    [SANDBOX_BODY_BYTES] =
        {
            "limits.bodyBytes",
            SIZE(100 * MIB, KIB, 1024 * MIB),
            .help = "The size of a body or a file that a run holds in memory.",
            .opens = "runs can hold larger bodies",
        },
    [SANDBOX_DEPTH] =
        {
            "limits.depth",
            NUMBER(16, 1, 64),
            .help = "How deeply bundles and function calls can nest.",
            .opens = "calls can nest more deeply",
        },
    [SANDBOX_CONCURRENCY] =
        {
            "limits.concurrency",
            NUMBER(64, 1, 1024),
            .help = "How many runs of one bundle can be under way at once.",
            .opens = "more runs can be under way at once",
        },
};

const Option *sandbox_option(SandboxKey key) {
    return &options[key];
}

const char *sandbox_key_word(SandboxKey key) {
    const char *dot = strrchr(options[key].name, '.');
    return dot ? dot + 1 : options[key].name;
}

bool sandbox_key_parse(const char *name, SandboxKey *key, Error **error) {
    g_autofree char *typed = g_strstrip(g_strdup(name));
    const char *names[SANDBOX_KEY_COUNT + 1] = {0};
    for (*key = 0; *key < SANDBOX_KEY_COUNT; (*key)++) {
        names[*key] = strchr(typed, '.') ? options[*key].name : sandbox_key_word(*key);
        if (g_ascii_strcasecmp(typed, names[*key]) == 0)
            return true;
    }
    g_autofree char *hint = text_hint(typed, names);
    return error_set(error, ERROR_INPUT, "there is no sandbox key '%s'%s", typed, hint);
}
