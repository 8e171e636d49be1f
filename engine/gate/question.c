#include "engine/gate/question.h"

#include <glib.h>
#include <resolv.h>
#include <string.h>

Question question_deny(unsigned char *packet, size_t size) {
    HEADER header;
    char name[NS_MAXDNAME];
    if (size < sizeof header)
        return (Question){0};
    memcpy(&header, packet, sizeof header);
    int length = dn_expand(packet, packet + size, packet + sizeof header, name, sizeof name);
    if (header.qr || ntohs(header.qdcount) != 1 || length < 0 ||
        sizeof header + length + NS_QFIXEDSZ > size)
        return (Question){0};

    HEADER reply = {.id = header.id,
                    .qr = 1,
                    .aa = 1,
                    .rd = header.rd,
                    .ra = 1,
                    .rcode = ns_r_nxdomain,
                    .qdcount = header.qdcount};
    memcpy(packet, &reply, sizeof reply);
    const unsigned char *type = packet + sizeof header + length;
    return (Question){g_strdup(name), type[0] << 8 | type[1], sizeof header + length + NS_QFIXEDSZ};
}
