// Sets of names, and the sentences of a review that list them.
#pragma once

#include "base/json.h"

// A set that copies its strings.
GHashTable *names_new(void);
void names_add(GHashTable *names, const char *name);
GHashTable *names_of(char *const *items);
// The keys of any table keyed by text, in order and borrowed. Free the list with g_free().
const char **names_sorted(GHashTable *names);
// A sorted array.
json_t *names_json(GHashTable *names);
// "a, b, c", as a new string.
char *names_join(GHashTable *names);
// "a", "a and b", "a, b and c", as a new string; a long list ends "and 12 more".
char *names_phrase(GHashTable *names);

// A list that owns its strings.
GPtrArray *sentences_new(void);
void sentence_add(GPtrArray *sentences, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Adds `before`, the names as a phrase, and `after`; nothing if there are no names.
void sentence_add_names(GPtrArray *sentences, const char *before, GHashTable *names,
                        const char *after);
