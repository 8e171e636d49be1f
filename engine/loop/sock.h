// A socket that writes at once and keeps only what the kernel would not take. A bufferevent would
// spend a turn of the loop, and two changes to the poll set, on every write.
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

typedef struct Sock Sock;

// Called with what arrived, and with a size of 0 when only its state has changed. It may free the
// Sock.
typedef void SockEvent(const char *bytes, size_t size, void *data);

// Takes `fd`, which does not block. It is not yet being read.
Sock *sock_new(struct event_base *base, int fd, SockEvent *event, void *data);
void sock_free(Sock *sock);

void sock_set_reading(Sock *sock, bool reading);
void sock_send(Sock *sock, const char *bytes, size_t size);
// Tells the other end, once all is sent, that no more will come.
void sock_finish(Sock *sock);
// Makes sock_free() a reset: the kernel drops what it has not sent, and the other end cannot take
// what it got for the whole.
void sock_abort(Sock *sock);

bool sock_is_flushed(const Sock *sock);
// Whether the other end has sent all that it will.
bool sock_has_ended(const Sock *sock);
// Whether it was reset, so that nothing more can be sent.
bool sock_is_broken(const Sock *sock);
