// The policies in force, one for each project. Everything here runs on the loop's thread.
#pragma once

#include "engine/config.h"
#include "engine/loop/loop.h"
#include "engine/policy/preview.h"
#include "engine/state/tokens.h"
#include "engine/store/store.h"

typedef struct State State;

// Loads every project, making "default" if need be. What expired meanwhile is never in force.
State *state_open(Loop *loop, Store *store, const Config *config, Error **error);
void state_close(State *state);

const Platform *state_platform(const State *state);

// Valid until control returns to the loop: take a reference to keep it, and ask again before each
// decision, so that a change holds for the next one. `error` may be NULL.
const Policy *state_policy(const State *state, const char *project, Error **error);
// Every policy, by project name. Free the array; the policies are borrowed.
GPtrArray *state_policies(const State *state);

// Called once `after` is in force. `before` is NULL for a new project, `after` for a detached one.
typedef void StateObserver(const Policy *before, const Policy *after, void *data);
void state_observe(State *state, StateObserver *observer, void *data);
void state_unobserve(State *state, StateObserver *observer, void *data);

Tokens *state_tokens(State *state);

// The time by which rules expire: the wall clock's, unless that was set back under a pending one.
int64_t state_now(State *state);

// `error` is NULL once the change is in force. `unrecorded` then says why its record could not be
// written, if so: a narrowing takes effect regardless, and is written when the disk allows.
typedef void StateApplied(const Error *error, const Error *unrecorded, void *data);
// Fails, changing nothing, unless the preview was made from the policy in force. Otherwise `done`
// is called once, later.
bool state_apply(State *state, const Preview *preview, const char *actor, StateApplied *done,
                 void *data, Error **error);
// Fails, saying who changed what, unless the project is still at `revision`.
bool state_check_revision(const State *state, const char *project, int64_t revision, Error **error);
// Fails, saying what to do instead, for a project that another engine runs.
bool state_check_writable(const Policy *policy, ChangeOp op, Error **error);

// Shows, or replaces, a project that another engine runs. It is never stored, and refuses changes.
void state_attach(State *state, const Policy *policy);
void state_detach(State *state, const char *project);
