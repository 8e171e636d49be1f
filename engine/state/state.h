// The policies in force, one for each project. Everything here runs on the loop's thread.
#pragma once

#include "engine/config.h"
#include "engine/loop/loop.h"
#include "engine/policy/address.h"
#include "engine/policy/policy.h"

typedef struct State State;
struct Store;

// Loads every project, making "default" if need be. What expired meanwhile is never in force.
State *state_open(Loop *loop, struct Store *store, const Config *config, Error **error);
void state_close(State *state);

const Platform *state_platform(const State *state);

// Valid until control returns to the loop: take a reference to keep it, and ask again before each
// decision, so that a change holds for the next one. `error` may be NULL.
const Policy *state_policy(const State *state, const char *project, Error **error);
// Every policy, by project name. Free the array; the policies are borrowed.
GPtrArray *state_policies(const State *state);

// Where --resolve sends `host`, which is folded; NULL if it says nothing of it.
const Address *state_resolve(const State *state, const char *host);

// Called once `after` is in force. `before` is NULL for a new project, `after` for a detached one.
typedef void StateObserver(const Policy *before, const Policy *after, void *data);
void state_observe(State *state, StateObserver *observer, void *data);
void state_unobserve(State *state, StateObserver *observer, void *data);

// Shows, or replaces, a project that another engine runs. It is never stored, and refuses changes.
void state_attach(State *state, const Policy *policy);
void state_detach(State *state, const char *project);
