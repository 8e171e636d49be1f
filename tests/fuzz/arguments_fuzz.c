// Command lines, whole and partial; each line of the input is a word.
#include <stdint.h>

#include "tui/actions/arguments.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) words = g_strsplit(text, "\n", -1);
    g_autoptr(Error) error = NULL;
    g_autoptr(Arguments) whole = arguments_parse((const char *const *)words, &error);
    g_assert((whole == NULL) == (error != NULL));
    arguments_free(arguments_parse_partial((const char *const *)words));
    return 0;
}
