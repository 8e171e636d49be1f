// libcurl, loaded at first use. It brings thirty libraries with it, and loading them would be most
// of the time that `cordon exec` takes to start.
#pragma once

#include <curl/curl.h>

#define LIBCURL_FUNCTIONS(X) \
    X(easy_cleanup)          \
    X(easy_getinfo)          \
    X(easy_init)             \
    X(easy_perform)          \
    X(easy_setopt)           \
    X(easy_strerror)         \
    X(global_init)           \
    X(multi_add_handle)      \
    X(multi_assign)          \
    X(multi_cleanup)         \
    X(multi_info_read)       \
    X(multi_init)            \
    X(multi_remove_handle)   \
    X(multi_setopt)          \
    X(multi_socket_action)   \
    X(slist_append)          \
    X(slist_free_all)

// Each member is the function curl_NAME.
typedef struct {
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name;
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} Libcurl;

// Ends the program, as the loader would, where the library is missing.
const Libcurl *libcurl(void);
