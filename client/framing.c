#include "client/framing.h"

#include <string.h>

const char *splitter_next(Splitter *splitter) {
    GString *bytes = splitter->bytes;
    char *end = memchr(bytes->str + splitter->searched, '\n', bytes->len - splitter->searched);
    if (!end) {
        if (splitter->start > 0)
            g_string_erase(bytes, 0, (gssize)splitter->start);
        *splitter = (Splitter){bytes, .searched = bytes->len};
        return NULL;
    }
    const char *line = bytes->str + splitter->start;
    *end = '\0';
    splitter->start = splitter->searched = (size_t)(end + 1 - bytes->str);
    return line;
}

void event_clear(Event *event) {
    g_clear_pointer(&event->name, g_free);
    g_clear_pointer(&event->text, g_free);
}

void event_reader_interrupt(EventReader *reader) {
    event_clear(&reader->partial);
    g_clear_pointer(&reader->partial_id, g_free);
}

void event_reader_clear(EventReader *reader) {
    event_reader_interrupt(reader);
    g_clear_pointer(&reader->last_id, g_free);
}

static void replace(char **field, char *value) {
    g_free(*field);
    *field = value;
}

static bool end_event(EventReader *reader, Event *event) {
    if (reader->partial_id)
        replace(&reader->last_id, g_steal_pointer(&reader->partial_id));
    if (!reader->partial.name) {
        event_clear(&reader->partial);
        return false;
    }
    char *text = g_steal_pointer(&reader->partial.text);
    *event = (Event){g_steal_pointer(&reader->partial.name), text ? text : g_strdup("")};
    return true;
}

static const char *field_value(const char *line, const char *label) {
    if (!g_str_has_prefix(line, label))
        return NULL;
    const char *value = line + strlen(label);
    return value + (*value == ' ');
}

// The engine's data is one line of JSON, and its ids are numbers.
bool event_reader_take(EventReader *reader, const char *line, Event *event) {
    if (!*line)
        return end_event(reader, event);
    const char *value;
    if ((value = field_value(line, "data:")))
        replace(&reader->partial.text, g_strdup(value));
    else if ((value = field_value(line, "event:")))
        replace(&reader->partial.name, g_strdup(value));
    else if ((value = field_value(line, "id:")))
        replace(&reader->partial_id, g_strndup(value, strspn(value, G_CSET_DIGITS)));
    return false;
}
