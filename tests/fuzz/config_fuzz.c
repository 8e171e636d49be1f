// cordond.conf, and durations and times as people type them.
#include <stdlib.h>

#include "engine/config.h"
#include "tests/support/testing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *home;
    if (!home)
        g_setenv("CORDON_HOME", home = scratch_folder(), TRUE);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_free(write_file(home, "cordond.conf", text));
    g_auto(Config) config;
    config_init(&config);
    g_autoptr(Error) error = NULL;
    if (config_load(&config, &error) == (error != NULL))
        abort();

    int64_t ms, again;
    if (duration_parse(text, &ms, NULL) &&
        (!duration_parse(duration_format(ms).text, &again, NULL) || again != ms))
        abort();
    if (timestamp_parse(text, &ms, NULL))
        timestamp_format(ms);
    return 0;
}
