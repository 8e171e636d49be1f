// Starting a confined program, beside sandbox-runtime.
#include "tests/bench/servers.h"

void bench_exec(void) {
    Server origin = nginx_start();
    g_autoptr(TestEngine) engine = engine_for(&origin);
    program_install(engine, &origin, "nothing", "[`true`]", 1);
    g_autofree char *settings = write_file(
        scratch_folder(), "srt.json",
        "{\"network\": {\"allowedDomains\": [\"" ALLOWED_HOST "\"], \"deniedDomains\": []},"
        "\"filesystem\": {\"denyRead\": [], \"allowWrite\": [], \"denyWrite\": []}}");
    g_autofree char *program = built_program("cordon");
    double peer =
        command_ms((const char *const[]){"srt", "--settings", settings, "true", NULL}, NULL, 20);
    double own = command_ms((const char *const[]){program, "exec", "nothing", NULL},
                            (const char *const *)engine->environment->pdata, 40);
    report_comparison((Comparison){"exec start", "ms", own, "srt", peer, 10});
    server_stop(&origin);
}
