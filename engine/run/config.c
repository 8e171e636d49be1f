// Typed reads of a node's config, which fail the node with the name of the key at fault.
#include <math.h>

#include "base/clock.h"
#include "engine/run/nodes.h"

bool node_is_0_10(const Task *task) {
    return task->node->generation == GENERATION_0_10;
}

const char *node_word(const Task *task, const char *in_0_10, const char *in_0_11) {
    return node_is_0_10(task) ? in_0_10 : in_0_11;
}

json_t *node_value(const Task *task, const char *key) {
    return json_member(task->config, key);
}

const char *node_text(Task *task, const char *key, const char *standard) {
    const json_t *value = node_value(task, key);
    const char *text = value ? json_text(value) : standard;
    if (json_is_number(value) || json_is_boolean(value)) {
        char *formatted = json_format(value);
        task_hold(task, formatted, g_free);
        return formatted;
    }
    if (text && (*text || standard))
        return text;
    task_fault(task, "CONFIG", "config.%s %s", key,
               value && !text ? "must be text, without NUL" : "is required");
    return NULL;
}

int node_choice(Task *task, const char *key, const char *const *words) {
    const char *text = node_text(task, key, "");
    if (!text)
        return -1;
    g_autofree char *word = g_strstrip(g_strdup(text));
    for (int i = 0; words[i]; i++)
        if (!*word || g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
    g_autofree char *choices = g_strjoinv(", ", (char **)words);
    task_fault(task, g_str_equal(key, "method") ? "METHOD" : "CONFIG",
               "config.%s is '%s', not one of %s", key, text, choices);
    return -1;
}

bool node_duration(Task *task, const char *key, int64_t unit_ms, int64_t *ms) {
    const char *text = node_text(task, key, "");
    if (!text || !*text)
        return text != NULL;
    char *rest;
    double units = g_ascii_strtod(text, &rest);
    if (!*rest && units >= 0 && units <= INT32_MAX) {
        *ms = llround(units * (double)unit_ms);
        return true;
    }
    g_autoptr(Error) error = NULL;
    return duration_parse(text, ms, &error) ||
           task_fault(task, "CONFIG", "config.%s: %s", key, error->message);
}

char *value_to_text(const json_t *value) {
    return json_text(value) ? g_strdup(json_text(value)) : json_format(value);
}
