#include "engine/gate/bypass.h"

#include <unistd.h>

#include "engine/gate/question.h"
#include "engine/net/host.h"

enum { PACKET_BYTES = 1500, PACKETS_PER_TURN = 64, MOST_QUEUED = 16384 };

struct Bypass {
    Guest *guest;
    struct event *events[NETWORK_SOCKET_COUNT];
    char *unpaired_name; // one lookup is two queries, for A and AAAA, and should be one refusal
    uint16_t unpaired_type;
};

static bool completes_pair(Bypass *bypass, const Question *question) {
    bool second = g_strcmp0(bypass->unpaired_name, question->name) == 0 &&
                  bypass->unpaired_type != question->type;
    g_free(bypass->unpaired_name);
    bypass->unpaired_name = second ? NULL : g_strdup(question->name);
    bypass->unpaired_type = question->type;
    return second;
}

static void record_lookup(Guest *guest, const char *name) {
    g_autofree char *host = host_fold(name, NULL);
    g_autoptr(Refusal) refusal = guest_refusal(
        guest, REFUSAL_PROXY_BYPASS, host, 0, NULL,
        "ignored the proxy in its environment and looked up '%s' itself", host ? host : name);
    guest_record(guest, refusal);
}

static void record_connection(Guest *guest, const struct sockaddr_storage *from,
                              const unsigned char *packet, size_t size) {
    size_t tcp = from->ss_family == AF_INET ? (packet[0] & 0xf) * 4U : 0;
    Address address;
    if (tcp + sizeof address.port > size ||
        !address_from_socket((const struct sockaddr *)from, &address))
        return;
    address.port = packet[tcp] << 8 | packet[tcp + 1];
    g_autofree char *host = address_host(&address);
    g_autoptr(Refusal) refusal =
        guest_refusal(guest, REFUSAL_PROXY_BYPASS, host, address.port, NULL,
                      "ignored the proxy in its environment and tried to connect to %s:%u itself",
                      host, address.port);
    guest_record(guest, refusal);
}

static bool take_packet(Bypass *bypass, int fd) {
    unsigned char packet[PACKET_BYTES];
    struct sockaddr_storage from;
    socklen_t from_size = sizeof from;
    ssize_t size = recvfrom(fd, packet, sizeof packet, 0, (struct sockaddr *)&from, &from_size);
    if (size <= 0)
        return size == 0;
    if (fd != event_get_fd(bypass->events[NETWORK_DNS])) {
        record_connection(bypass->guest, &from, packet, size);
        return true;
    }
    Question question = question_deny(packet, size);
    if (question.name && !completes_pair(bypass, &question))
        record_lookup(bypass->guest, question.name);
    if (question.name)
        sendto(fd, packet, question.reply_size, 0, (struct sockaddr *)&from, from_size);
    g_free(question.name);
    return true;
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    for (int i = 0; i < PACKETS_PER_TURN && take_packet(data, fd); i++)
        continue;
}

Bypass *bypass_new(Guest *guest, const int sockets[NETWORK_SOCKET_COUNT]) {
    Bypass *bypass = g_new0(Bypass, 1);
    bypass->guest = guest;
    for (NetworkSocket i = NETWORK_DNS; i < NETWORK_SOCKET_COUNT && sockets[i] >= 0; i++) {
        bypass->events[i] =
            event_new(guest_base(guest), sockets[i], EV_READ | EV_PERSIST, on_readable, bypass);
        event_add(bypass->events[i], NULL);
    }
    return bypass;
}

void bypass_free(Bypass *bypass) {
    // Last to first, since take_packet() needs the DNS socket's event.
    for (NetworkSocket i = NETWORK_SOCKET_COUNT - 1; i >= NETWORK_DNS; i--) {
        if (!bypass->events[i])
            continue;
        int fd = event_get_fd(bypass->events[i]);
        for (int left = MOST_QUEUED; left > 0 && take_packet(bypass, fd); left--)
            continue;
        event_free(bypass->events[i]);
        close(fd);
    }
    g_free(bypass->unpaired_name);
    g_free(bypass);
}
