#include "engine/gate/resolver.h"

#include <netdb.h>
#include <stdatomic.h>

enum { THREADS = 16 };

struct Resolver {
    GThreadPool *threads;
};

struct Lookup {
    char *host;
    uint16_t port;
    LookupDone *done;
    void *data;
    atomic_bool cancelled;
    GArray *addresses;
    int failure;
};

static void deliver(void *data) {
    Lookup *lookup = data;
    if (!lookup->cancelled)
        lookup->done(lookup->addresses, gai_strerror(lookup->failure), lookup->data);
    g_array_unref(lookup->addresses);
    g_free(lookup->host);
    g_free(lookup);
}

static void look_up(void *data, void *loop) {
    Lookup *lookup = data;
    struct addrinfo *found = NULL;
    if (!lookup->cancelled)
        lookup->failure =
            getaddrinfo(lookup->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        Address address;
        if (!address_from_socket(each->ai_addr, &address))
            continue;
        address.port = lookup->port;
        g_array_append_val(lookup->addresses, address);
    }
    g_clear_pointer(&found, freeaddrinfo);
    loop_post(loop, deliver, lookup);
}

Resolver *resolver_new(Loop *loop) {
    Resolver *resolver = g_new(Resolver, 1);
    *resolver = (Resolver){g_thread_pool_new(look_up, loop, THREADS, false, NULL)};
    return resolver;
}

void resolver_free(Resolver *resolver) {
    g_thread_pool_free(resolver->threads, false, true);
    g_free(resolver);
}

Lookup *lookup_start(Resolver *resolver, const char *host, uint16_t port, LookupDone *done,
                     void *data) {
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){g_strdup(host), port, done, data,
                       .addresses = g_array_new(false, false, sizeof(Address))};
    g_thread_pool_push(resolver->threads, lookup, NULL);
    return lookup;
}

void lookup_cancel(Lookup *lookup) {
    lookup->cancelled = true;
}
