// Starting a node. Each function sees to it that the task ends, now or later.
#pragma once

#include "engine/run/limit.h"

// Expands the node's config, asks the policy, and hands over to one of the functions below.
void node_start(Task *task);
// For a run's root: the pipeline's outcome becomes the task's.
void pipeline_node_start(Task *task, const Pipeline *pipeline);

void bundle_node_start(Task *task);
void trigger_node_start(Task *task);
void http_node_start(Task *task);
void script_node_start(Task *task);
void call_node_start(Task *task);
void if_node_start(Task *task);
void match_node_start(Task *task);
void kv_get_node_start(Task *task);
void kv_put_node_start(Task *task);
void kv_delete_node_start(Task *task);
void file_get_node_start(Task *task);
void file_put_node_start(Task *task);
void file_list_node_start(Task *task);
void file_delete_node_start(Task *task);

// Reading the expanded config.

// Whichever of the two belongs to the node's generation.
const char *node_word(const Task *task, const char *in_0_10, const char *in_0_11);
bool node_is_0_10(const Task *task);
// NULL where it is absent or null.
json_t *node_value(const Task *task, const char *key);
// Text, or a number or a boolean as text, living as long as the task. Where the key is absent it is
// `standard`, and a NULL `standard` makes the key required. NULL once it has failed the task.
const char *node_text(Task *task, const char *key, const char *standard);
// The index of the key's value among `words`, which end in NULL and start with the default.
// -1 once it has failed the task.
int node_choice(Task *task, const char *key, const char *const *words);
// Leaves `ms` as it is where the key is absent. A bare number counts in units of `unit_ms`.
bool node_duration(Task *task, const char *key, int64_t unit_ms, int64_t *ms);

// A string as it is, and any other value as JSON; a new string.
char *value_to_text(const json_t *value);
