#include "client/libcurl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

static void *require(void *found) {
    if (found)
        return found;
    fprintf(stderr, "cordon: %s\n", dlerror());
    exit(error_exit_status(ERROR_FAILED));
}

const Libcurl *libcurl(void) {
    static Libcurl functions;
    if (!functions.global_init) {
        void *library = require(dlopen("libcurl.so.4", RTLD_NOW));
#define LOAD(name) functions.name = require(dlsym(library, "curl_" #name));
        LIBCURL_FUNCTIONS(LOAD)
        functions.global_init(CURL_GLOBAL_DEFAULT);
    }
    return &functions;
}
