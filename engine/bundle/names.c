#include "engine/bundle/names.h"

#include <stdlib.h>

#include "base/text.h"

enum { NAMES_IN_A_PHRASE = 8 };

GHashTable *names_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void names_add(GHashTable *names, const char *name) {
    g_hash_table_add(names, g_strdup(name));
}

GHashTable *names_of(char *const *items) {
    GHashTable *names = names_new();
    for (; *items; items++)
        names_add(names, *items);
    return names;
}

const char **names_sorted(GHashTable *names) {
    guint count;
    void **sorted = g_hash_table_get_keys_as_array(names, &count);
    qsort(sorted, count, sizeof *sorted, text_compare_elements);
    return (const char **)sorted;
}

json_t *names_json(GHashTable *names) {
    g_autofree const char **sorted = names_sorted(names);
    return json_of_strv(sorted);
}

char *names_join(GHashTable *names) {
    g_autofree const char **sorted = names_sorted(names);
    return g_strjoinv(", ", (GStrv)sorted);
}

char *names_phrase(GHashTable *names) {
    g_autofree const char **sorted = names_sorted(names);
    guint count = g_hash_table_size(names);
    GString *text = g_string_new(count ? sorted[0] : "nothing");
    for (guint i = 1; i < count && i < NAMES_IN_A_PHRASE; i++)
        g_string_append_printf(text, "%s%s", i + 1 == count ? " and " : ", ", sorted[i]);
    if (count > NAMES_IN_A_PHRASE)
        g_string_append_printf(text, " and %u more", count - NAMES_IN_A_PHRASE);
    return g_string_free(text, false);
}

GPtrArray *sentences_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void sentence_add(GPtrArray *sentences, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(sentences, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void sentence_add_names(GPtrArray *sentences, const char *before, GHashTable *names,
                        const char *after) {
    g_autofree char *phrase = names_phrase(names);
    if (g_hash_table_size(names))
        sentence_add(sentences, "%s%s%s", before, phrase, after);
}
