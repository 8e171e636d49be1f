// cordond: reads its settings, starts each area of the API, and serves until told to stop.
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <curl/curl.h>
#include <openssl/crypto.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"
#include "engine/api/areas.h"
#include "engine/api/server.h"
#include "engine/instance.h"
#include "engine/maintenance.h"

typedef struct {
    bool daemon;
    bool save;
    bool has_flags;
} Launch;

static void print_help(void) {
    puts("usage: cordond [--daemon] [--save | --add] [FLAG...]\n"
         "       cordond --restore BACKUP\n"
         "       cordond --verify-export FILE [--head FILE]\n\n"
         "cordon's engine. Flags add to the settings in cordond.conf.\n");
    config_print_flags();
    puts("  --daemon                  detach once the engine answers\n"
         "  --save                    use these flags alone, and write them to cordond.conf\n"
         "  --add                     write these flags to cordond.conf, and keep its others\n"
         "  --version, --help");
}

static bool read_settings(char **argv, Config *config, Launch *launch, Error **error) {
    bool add = g_strv_contains((const char *const *)argv, "--add");
    launch->save = add || g_strv_contains((const char *const *)argv, "--save");
    if ((add || !launch->save) && !config_load(config, error))
        return false;
    for (int i = 1; argv[i];) {
        if (strcmp(argv[i], "--daemon") == 0) {
            launch->daemon = true;
            i++;
        } else if (strcmp(argv[i], "--save") == 0 || strcmp(argv[i], "--add") == 0) {
            i++;
        } else if (config_take_flag(config, argv, &i, error)) {
            launch->has_flags = true;
        } else {
            return false;
        }
    }
    return true;
}

// What was dropped goes to standard output, which `cordon engine restart` passes on.
static bool save_settings(const Config *config, Error **error) {
    g_auto(GStrv) dropped = config_save(config, error);
    for (GStrv flag = dropped; flag && *flag; flag++) {
        g_autofree char *shown = text_safe(*flag);
        printf("No longer set: %s\n", shown);
    }
    fflush(stdout);
    return dropped != NULL;
}

static void on_stop_signal(G_GNUC_UNUSED evutil_socket_t number, G_GNUC_UNUSED short what,
                           void *base) {
    event_base_loopbreak(base);
}

static bool listen_until_stopped(Engine *engine, const Launch *launch, Error **error) {
    // The handlers come first: whoever sees the socket may at once ask the engine to stop.
    struct event_base *base = loop_base(engine->loop);
    struct event *stops[] = {evsignal_new(base, SIGTERM, on_stop_signal, base),
                             evsignal_new(base, SIGINT, on_stop_signal, base)};
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        event_add(stops[i], NULL);
    engine->server = server_open(engine, error);
    // Flags are saved only once they are known to work.
    bool ready = engine->server && (!launch->save || save_settings(engine->config, error));
    if (ready) {
        instance_announce();
        event_base_dispatch(base);
    }
    g_clear_pointer(&engine->server, server_close);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        event_free(stops[i]);
    return ready;
}

static bool serve(const Config *config, const Launch *launch, Error **error) {
    Engine engine = {.loop = loop_new(), .config = config, .started = clock_wall_ms()};
    size_t started = 0;
    while (areas[started] && (!areas[started]->start || areas[started]->start(&engine, error)))
        started++;
    bool ready = !areas[started] && listen_until_stopped(&engine, launch, error);
    while (started-- > 0) {
        loop_drain(engine.loop);
        if (areas[started]->stop)
            areas[started]->stop(&engine);
    }
    loop_free(engine.loop);
    return ready;
}

static void prepare_process(void) {
    umask(077);
    // libcurl and libidn2 fold international names in the locale's encoding.
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MIN(files.rlim_max, 65536);
        setrlimit(RLIMIT_NOFILE, &files);
    }
    // A core file would hold every secret.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static bool launch_engine(char **argv, Error **error) {
    g_auto(Config) config;
    config_init(&config);
    Launch launch = {0};
    if (!read_settings(argv, &config, &launch, error) || (launch.daemon && !instance_detach(error)))
        return false;
    Claim claim = instance_claim(error);
    if (claim == CLAIM_TAKEN)
        return launch.daemon && !launch.has_flags;
    if (claim == CLAIM_FAILED)
        return false;
    // Pool threads that have used OpenSSL may still be winding down when main returns.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    bool served = serve(&config, &launch, error);
    curl_global_cleanup();
    return served;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    if (g_strv_contains((const char *const *)argv, "--help")) {
        print_help();
        return 0;
    }
    if (g_strv_contains((const char *const *)argv, "--version")) {
        printf("cordond %s\n", cordon_version);
        return 0;
    }
    prepare_process();
    g_autoptr(Error) error = NULL;
    if (maintenance_is_wanted(argv) ? maintenance_run(argv, &error) : launch_engine(argv, &error))
        return 0;
    g_autofree char *message = text_safe(error->message);
    fprintf(stderr, "cordond: %s\n", message);
    return error_exit_status(error->kind);
}
