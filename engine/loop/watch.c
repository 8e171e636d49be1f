#include "engine/loop/watch.h"

#include <errno.h>
#include <glib.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { SETTLE_MS = 100 };

struct Watch {
    int fd;
    int open_errno; // why `fd` is -1: the user's inotify instances are used up
    LoopCall *changed;
    struct event *readable, *settled;
    GHashTable *folders; // watch descriptor -> data
    GHashTable *due;     // a set of data
};

static void mark_due(G_GNUC_UNUSED void *descriptor, void *data, void *watch) {
    g_hash_table_add(((Watch *)watch)->due, data);
}

static void note_event(Watch *watch, const struct inotify_event *event) {
    void *data = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));
    if (data)
        g_hash_table_add(watch->due, data);
    if (event->mask & IN_Q_OVERFLOW)
        g_hash_table_foreach(watch->folders, mark_due, watch);
    if (event->mask & IN_IGNORED)
        g_hash_table_remove(watch->folders, GINT_TO_POINTER(event->wd));
}

// Events wait in the kernel while a moment passes, so a busy folder costs ten wake-ups a second.
static void on_readable(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data) {
    loop_timer_start(((Watch *)data)->settled, SETTLE_MS);
}

static void on_settled(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data) {
    Watch *watch = data;
    alignas(struct inotify_event) char buffer[64 << 10];
    ssize_t size = read(watch->fd, buffer, sizeof buffer);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + at);
        note_event(watch, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    g_autofree void **due = g_hash_table_get_keys_as_array(watch->due, NULL);
    g_hash_table_remove_all(watch->due);
    for (void **each = due; *each; each++)
        watch->changed(*each);
    event_add(watch->readable, NULL);
}

Watch *watch_new(Loop *loop, LoopCall *changed) {
    Watch *watch = g_new0(Watch, 1);
    watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    watch->open_errno = errno;
    watch->changed = changed;
    watch->readable = event_new(loop_base(loop), watch->fd, EV_READ, on_readable, watch);
    watch->settled = evtimer_new(loop_base(loop), on_settled, watch);
    watch->folders = g_hash_table_new(NULL, NULL);
    watch->due = g_hash_table_new(NULL, NULL);
    if (watch->fd >= 0)
        event_add(watch->readable, NULL);
    return watch;
}

void watch_free(Watch *watch) {
    event_free(watch->readable);
    event_free(watch->settled);
    if (watch->fd >= 0)
        close(watch->fd);
    g_hash_table_unref(watch->folders);
    g_hash_table_unref(watch->due);
    g_free(watch);
}

bool watch_add(Watch *watch, const char *folder, void *data) {
    if (watch->fd < 0) {
        errno = watch->open_errno;
        return false;
    }
    const uint32_t changes =
        IN_CREATE | IN_DELETE | IN_MODIFY | IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR;
    int descriptor = inotify_add_watch(watch->fd, folder, changes);
    if (descriptor >= 0)
        g_hash_table_insert(watch->folders, GINT_TO_POINTER(descriptor), data);
    return descriptor >= 0;
}

void watch_forget(Watch *watch, const void *data) {
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, watch->folders);
    for (void *descriptor, *owner; g_hash_table_iter_next(&folders, &descriptor, &owner);) {
        if (owner == data) {
            inotify_rm_watch(watch->fd, GPOINTER_TO_INT(descriptor));
            g_hash_table_iter_remove(&folders);
        }
    }
}
