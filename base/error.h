// Recoverable failures. A function that can fail takes `Error **error` last and fills it on
// failure.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Decides the HTTP status in the engine and the exit status in the shell.
typedef enum {
    ERROR_FAILED,
    ERROR_INPUT,
    ERROR_NOT_FOUND,
    ERROR_TOO_LARGE,
    ERROR_REFUSED,
    ERROR_CONFLICT,
    ERROR_LIMIT,
    ERROR_UNAUTHORIZED,
    ERROR_UNREACHABLE,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char *code; // for programs, such as "stale_token" or "FW_EGRESS_DENIED"
    char *message;
} Error;

// The setters return false, so that `return error_set(...)` reports a failure. `error` may be NULL,
// and the first error set is the one kept. Without a code, the kind's usual one is used.
bool error_set(Error **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool error_set_code(Error **error, ErrorKind kind, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
// Appends ": " and the text for the current errno.
bool error_set_errno(Error **error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
// Puts context and ": " in front of the message, such as a file or field name.
bool error_prefix(Error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

Error *error_copy(const Error *error);
void error_free(Error *error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Error, error_free)

int error_http_status(ErrorKind kind);
ErrorKind error_kind_of_http_status(int status);
int error_exit_status(ErrorKind kind);
