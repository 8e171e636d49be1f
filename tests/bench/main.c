// Measures cordon beside its peers. Exits 1 where a target is missed.
#include <string.h>

#include "tests/bench/bench.h"

static const struct {
    const char *name;
    void (*run)(void);
    bool only_by_name;
} sections[] = {
    {"watch", bench_watch},     {"script", bench_script}, {"gate", bench_gate},
    {"exec", bench_exec},       {"store", bench_store},   {"scale", bench_scale},
    {"soak", bench_soak, true},
};

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "load") == 0)
        return load_main(argv + 2);
    // Outside a test, cmocka reports a failed assertion only when it is told to abort.
    g_setenv("CMOCKA_TEST_ABORT", "1", TRUE);
    puts("| Work | cordon | Peer | Ratio | Target |\n|---|---|---|---|---|");
    int ran = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (argc > 1 ? g_strv_contains((const char *const *)argv + 1, sections[i].name)
                     : !sections[i].only_by_name) {
            sections[i].run();
            ran++;
        }
    if (ran < argc - 1)
        fputs("the sections are watch, script, gate, exec, store, scale and soak\n", stderr);
    printf("\n%d targets missed\n", report_misses());
    return report_misses() > 0 || ran < argc - 1;
}
