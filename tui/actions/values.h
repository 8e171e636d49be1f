// Typed values from a command's words. What they return lives as long as the invocation.
//
// Each passes NULL text through as NULL or zero, and leaves the first error in `*error`, so that a
// handler can read all its values and then check once.
#pragma once

#include "tui/actions/invocation.h"

// Absolute, on this machine. "~/" works at the console's prompt too.
const char *value_path(Invocation *invocation, const char *text);
// A path that the engine opens itself, so on a remote one it must be absolute already.
const char *value_engine_path(Invocation *invocation, const char *text, Error **error);

// The JSON in a file, or on standard input for "-".
const char *value_json_file(Invocation *invocation, const char *file, Error **error);
// The option's JSON, given as text, @FILE or "-".
const char *value_json_option(Invocation *invocation, const char *option, Error **error);

// The index in `names` of the option's value, in any letter case; 0 where it is not given.
int value_choice(Invocation *invocation, const char *option, const char *const *names,
                 Error **error);
// A whole number above zero.
int64_t value_count(Invocation *invocation, const char *option, Error **error);
// A date or time, or a duration that means "so long ago".
int64_t value_time(Invocation *invocation, const char *option, Error **error);
// Every value of an option that repeats, each of which may be a comma-separated list.
Strings value_list(Invocation *invocation, const char *option);
// Every NAME=VALUE of an option that repeats. No name may come twice.
PairList value_pairs(Invocation *invocation, const char *option, Error **error);

// Adds a change whose document is the JSON file that the first operand names.
bool add_document(ChangeOp op, Invocation *invocation, Changes *changes, Error **error);
// Adds a change whose name is the first operand. It cannot fail.
bool add_named(ChangeOp op, Invocation *invocation, Changes *changes);
