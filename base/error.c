#include "base/error.h"

#include <errno.h>

static const struct {
    const char *code;
    int http_status;
    int exit_status;
} kinds[] = {
    [ERROR_FAILED] = {"internal", 500, 1},
    [ERROR_INPUT] = {"bad_request", 400, 2},
    [ERROR_NOT_FOUND] = {"not_found", 404, 2},
    [ERROR_TOO_LARGE] = {"payload_too_large", 413, 2},
    [ERROR_REFUSED] = {"forbidden", 403, 3},
    [ERROR_CONFLICT] = {"conflict", 409, 1},
    [ERROR_LIMIT] = {"limit_exceeded", 503, 1},
    [ERROR_UNAUTHORIZED] = {"unauthorized", 401, 3},
    [ERROR_UNREACHABLE] = {"engine_unavailable", 502, 4},
};

G_GNUC_PRINTF(5, 0)
static void fill(Error **error, ErrorKind kind, const char *code, const char *cause,
                 const char *format, va_list arguments) {
    if (!error || *error)
        return;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    *error = g_new(Error, 1);
    **error = (Error){kind, g_strdup(code ? code : kinds[kind].code),
                      g_strjoin(": ", message, cause, NULL)};
}

bool error_set(Error **error, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, NULL, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_code(Error **error, ErrorKind kind, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, code, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(Error **error, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, NULL, g_strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(Error **error, const char *format, ...) {
    if (!error || !*error)
        return false;
    g_autoptr(Error) inner = g_steal_pointer(error);
    va_list arguments;
    va_start(arguments, format);
    fill(error, inner->kind, inner->code, inner->message, format, arguments);
    va_end(arguments);
    return false;
}

Error *error_copy(const Error *error) {
    Error *copy = NULL;
    error_set_code(&copy, error->kind, error->code, "%s", error->message);
    return copy;
}

void error_free(Error *error) {
    if (!error)
        return;
    g_free(error->code);
    g_free(error->message);
    g_free(error);
}

int error_http_status(ErrorKind kind) {
    return kinds[kind].http_status;
}

ErrorKind error_kind_of_http_status(int status) {
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        if (kinds[kind].http_status == status)
            return (ErrorKind)kind;
    return ERROR_FAILED;
}

int error_exit_status(ErrorKind kind) {
    return kinds[kind].exit_status;
}
