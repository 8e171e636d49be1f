#include "engine/gate/session.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "engine/gate/bypass.h"
#include "engine/gate/kernel.h"
#include "engine/gate/proxy.h"
#include "engine/worker/child.h"

enum { SIGNAL_STATUS = 128 };

struct Session {
    Gate *gate;
    Guest *guest;
    SessionOwner owner;
    int64_t id, started;
    Jail jail;
    Child *child;
    struct event *report; // NULL once it has been read
    Proxy *proxy;
    Bypass *bypass;
    int early_signal; // one that came before there was a command to receive it
    Error *error;
};

static void take_report(Session *session) {
    g_clear_pointer(&session->report, event_free);
    int sockets[NETWORK_SOCKET_COUNT];
    if (!jail_take_sockets(&session->jail, sockets,
                           session->early_signal ? NULL : &session->error)) {
        jail_kill(&session->jail);
        return;
    }
    session->proxy = proxy_new(session->guest, sockets[NETWORK_PROXY]);
    session->bypass = bypass_new(session->guest, sockets);
}

static void on_report(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    take_report(data);
}

static void session_free(Session *session) {
    g_clear_pointer(&session->report, event_free);
    g_clear_pointer(&session->error, error_free);
    jail_clear(&session->jail);
    guest_free(session->guest);
    g_free(session);
}

static void finish(Session *session, int status) {
    g_clear_pointer(&session->proxy, proxy_free);
    g_clear_pointer(&session->bypass, bypass_free);
    g_queue_remove(&session->gate->sessions, session);
    guest_announce(session->guest);
    if (session->owner.ended)
        session->owner.ended(session->guest, status, session->error, session->owner.data);
    session_free(session);
}

static void on_ended(int status, const struct rusage *usage G_GNUC_UNUSED, void *data) {
    Session *session = data;
    if (session->report)
        take_report(session);
    if (session->early_signal)
        finish(session, SIGNAL_STATUS + session->early_signal);
    else
        finish(session, WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status));
}

Session *session_start(Gate *gate, Guest *guest, const Plan *plan, const int stdio[STDIO_COUNT],
                       SessionOwner owner, Error **error) {
    Jail jail;
    if (!kernel_can_confine(gate->findings, error) || !jail_start(&jail, plan, stdio, error)) {
        guest_free(guest);
        return NULL;
    }
    Session *session = g_new(Session, 1);
    *session = (Session){gate, guest, owner, ++gate->last_id, clock_wall_ms(), jail};
    if (!(session->child = child_watch(guest_base(guest), jail.pid, on_ended, session, error))) {
        session_free(session);
        return NULL;
    }
    session->report = event_new(guest_base(guest), jail.report, EV_READ, on_report, session);
    event_add(session->report, NULL);
    g_queue_push_tail(&gate->sessions, session);
    guest_announce(guest);
    return session;
}

// A command that has not started has no handlers, so it is given each signal's default action.
void session_signal(Session *session, int signal_number) {
    bool ends = signal_number != SIGWINCH && signal_number != SIGCONT && signal_number != SIGSTOP;
    if (!jail_signal(&session->jail, signal_number) && ends) {
        session->early_signal = signal_number;
        jail_kill(&session->jail);
    }
}

void session_abandon(Session *session) {
    session->owner = (SessionOwner){0};
    jail_kill(&session->jail);
}

void session_destroy(Session *session) {
    jail_kill(&session->jail);
    child_destroy(session->child);
    error_set(&session->error, ERROR_UNREACHABLE, "the engine stopped, and the program with it");
    finish(session, SIGNAL_STATUS + SIGKILL);
}

void session_review(Session *session) {
    const SessionOwner *owner = &session->owner;
    g_autoptr(Refusal) refusal =
        owner->review && !session->error ? owner->review(session->guest, owner->data) : NULL;
    if (refusal) {
        guest_record(session->guest, refusal);
        error_set(&session->error, ERROR_REFUSED, "stopped: %s", refusal->message);
        jail_kill(&session->jail);
        g_clear_pointer(&session->proxy, proxy_free);
    } else if (session->proxy) {
        proxy_review(session->proxy);
    }
}

const Guest *session_guest(const Session *session) {
    return session->guest;
}

json_t *session_to_json(const Session *session) {
    json_t *connections = json_array();
    if (session->proxy)
        proxy_list(session->proxy, connections);
    const char *name = guest_name(session->guest);
    return json_pack("{sI ss si so so}", "id", (json_int_t)session->id, "bundle",
                     name ? name : "n.run", "pid", session->jail.pid, "started",
                     json_of_time(session->started), "connections", connections);
}
