// Reads the server name from the first bytes that a program sends into a tunnel.
#pragma once

#include <stddef.h>

typedef struct Hello Hello;

typedef enum {
    HELLO_INCOMPLETE,
    HELLO_UNNAMED, // not TLS, or TLS that names no server
    HELLO_NAMED,
    HELLO_MALFORMED,
} HelloState;

Hello *hello_new(void);
void hello_free(Hello *hello);

// Takes the next bytes, which are at least one, until the answer is no longer HELLO_INCOMPLETE.
HelloState hello_read(Hello *hello, const char *bytes, size_t size);
// As sent, in printable ASCII.
const char *hello_name(const Hello *hello);
