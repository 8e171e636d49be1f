// Who is inside a sandbox, and the policy's decisions about them.
#pragma once

#include "engine/gate/gate.h"
#include "engine/gate/resolver.h"
#include "engine/policy/egress.h"
#include "engine/policy/redact.h"

// What the gate's parts use of the engine.
typedef struct {
    Loop *loop;
    Store *store;
    State *state;
    Resolver *resolver;
    GateObserver *observer;
    void *observer_data;
} Services;

typedef struct {
    const Services *services;
    char *project;
    Egress egress;     // its caller's fields are owned
    Redactor *secrets; // kept out of records, since a program can put one in a host name
    Sandbox *narrowed; // a run's own, which binds as well as the policy's; may be NULL
    bool was_refused;
} Guest;

// A caller with no chain is a project's own script.
Guest *guest_new(const Services *services, const char *project, const Caller *caller);
void guest_free(Guest *guest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guest, guest_free)

struct event_base *guest_base(const Guest *guest);
const Policy *guest_policy(const Guest *guest);
// The program's name; NULL for a script's command.
const char *guest_name(const Guest *guest);

// By the policy in force now. `address` is NULL until there is one. The caller owns the refusal.
Refusal *guest_check(const Guest *guest, const Target *target, const Address *address);
// A refusal that the gate itself makes. `host` and `subject` may be NULL.
Refusal *guest_refusal(const Guest *guest, RefusalCode code, const char *host, uint16_t port,
                       const char *subject, const char *format, ...) G_GNUC_PRINTF(6, 7);

// Redacts the refusal in place, and records a copy.
void guest_record(Guest *guest, Refusal *refusal);
void guest_count(const Guest *guest, const Target *target, const Address *address);
void guest_announce(const Guest *guest);
