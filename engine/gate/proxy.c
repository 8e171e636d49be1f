#include "engine/gate/proxy.h"

#include "engine/gate/link.h"
#include "engine/loop/listener.h"

enum { MOST_LINKS = 512 };

struct Proxy {
    Guest *guest;
    Listener *listener;
    GQueue links;
};

static void on_link_ended(Link *link, void *data) {
    Proxy *proxy = data;
    g_queue_remove(&proxy->links, link);
    link_free(link);
    listener_set_accepting(proxy->listener, true);
}

static void on_accept(int fd, void *data) {
    Proxy *proxy = data;
    g_queue_push_tail(&proxy->links, link_new(proxy->guest, fd, on_link_ended, proxy));
    listener_set_accepting(proxy->listener, proxy->links.length < MOST_LINKS);
}

Proxy *proxy_new(Guest *guest, int listener) {
    Proxy *proxy = g_new(Proxy, 1);
    *proxy = (Proxy){guest, listener_new(guest_base(guest), listener, on_accept, proxy)};
    return proxy;
}

void proxy_free(Proxy *proxy) {
    g_queue_clear_full(&proxy->links, (GDestroyNotify)link_free);
    listener_free(proxy->listener);
    g_free(proxy);
}

void proxy_review(Proxy *proxy) {
    for (GList *each = proxy->links.head, *next; each; each = next) {
        next = each->next;
        link_review(each->data);
    }
}

void proxy_list(const Proxy *proxy, json_t *connections) {
    for (const GList *each = proxy->links.head; each; each = each->next) {
        json_t *connection = link_to_json(each->data);
        if (connection)
            json_array_append_new(connections, connection);
    }
}
