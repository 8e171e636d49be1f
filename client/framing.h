// How a streamed reply divides into lines, and lines into server-sent events. Private to client/.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Append to `bytes`, which stays the caller's, as they arrive. Start the rest zeroed.
typedef struct {
    GString *bytes;
    size_t start;    // of the next line
    size_t searched; // no line ends before here, so a long one is not searched again at each read
} Splitter;

// The next whole line without its end, or NULL. It is valid until the next call or append.
const char *splitter_next(Splitter *splitter);

typedef struct {
    char *name, *text;
} Event;

void event_clear(Event *event);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Event, event_clear)

// Start it zeroed.
typedef struct {
    char *last_id; // of the last event that arrived whole, or NULL; it holds only digits
    Event partial;
    char *partial_id;
} EventReader;

// True where the line completes an event, which then moves to `event`.
bool event_reader_take(EventReader *reader, const char *line, Event *event);
// Forgets the event that was arriving when the connection broke.
void event_reader_interrupt(EventReader *reader);
void event_reader_clear(EventReader *reader);
