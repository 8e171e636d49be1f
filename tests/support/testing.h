// cmocka, with the assertions and waits that every test shares.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/json.h"

// Only a failing test waits this long.
#define PATIENCE_MS (60 * MS_PER_SECOND)

#define wait_until(condition)                                                             \
    for (int64_t give_up = clock_steady_ms() + PATIENCE_MS; !(condition); g_usleep(5000)) \
        if (clock_steady_ms() > give_up)                                                  \
    fail_msg("never happened: %s", #condition)

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
// `expected` is JSON in which ` stands for ". Its objects may leave out members of the actual ones.
#define assert_json(actual, expected) check_json(actual, expected, __FILE__, __LINE__)

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_json(const json_t *actual, const char *expected, const char *file, int line);

// In a variadic function, sets `text` to its formatted arguments, with each ` turned into ".
#define FORMAT_QUOTED(text, format)                                      \
    do {                                                                 \
        va_list rest;                                                    \
        va_start(rest, format);                                          \
        (text) = g_strdelimit(g_strdup_vprintf(format, rest), "`", '"'); \
        va_end(rest);                                                    \
    } while (0)

// Parses the formatted text, in which ` stands for ".
json_t *json_make(const char *format, ...) G_GNUC_PRINTF(1, 2);
// The array's first object whose member `key` is the string `text`, or NULL.
json_t *json_find(const json_t *array, const char *key, const char *text);

// A new folder, removed when the program ends. The harness owns the name.
const char *scratch_folder(void);
// Writes `text` to `name` under `folder`, making folders as needed, and returns the new path.
char *write_file(const char *folder, const char *name, const char *text);

// Whether `text` is among the bytes of any file directly in `folder`.
bool folder_holds(const char *folder, const char *text);

// Paths, as new strings: of a program built with this test, and of a file in the source tree.
char *built_program(const char *name);
char *source_file(const char *name);
// A file of the public test data. Where that is absent, the test is skipped with a notice: call
// this before acquiring anything.
char *public_data(const char *name);
