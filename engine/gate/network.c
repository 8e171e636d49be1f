#include "engine/gate/network.h"

#include <errno.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#include "base/file.h"

enum { LOOPBACK_INDEX = 1, DNS_PORT = 53, REPORT_QUEUE_BYTES = 4 << 20 };
enum { TCP_SEQUENCE_AT = 4, TCP_FLAGS_AT = 13 };

static bool raise_loopback(void) {
    g_auto(Descriptor) fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0;
}

// ip route add local default dev lo
static bool route_all_to_loopback(unsigned char family) {
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct rtattr attribute;
        int interface;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = RTM_NEWROUTE,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
        {.rtm_family = family,
         .rtm_table = RT_TABLE_LOCAL,
         .rtm_protocol = RTPROT_BOOT,
         .rtm_scope = RT_SCOPE_HOST,
         .rtm_type = RTN_LOCAL},
        {.rta_len = RTA_LENGTH(sizeof(int)), .rta_type = RTA_OIF},
        LOOPBACK_INDEX,
    };
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } reply;
    g_auto(Descriptor) fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (send(fd, &request, sizeof request, 0) < 0 || recv(fd, &reply, sizeof reply, 0) < 0)
        return false;
    errno = -reply.result.error;
    return errno == 0;
}

static int open_socket(int family, int type, int protocol) {
    int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
    if (fd >= 0 && type != SOCK_STREAM)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){REPORT_QUEUE_BYTES}, sizeof(int));
    return fd;
}

static int open_bound(int type, in_addr_t host, in_port_t port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(host)}};
    int fd = open_socket(AF_INET, type, 0);
    return bind(fd, (struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

// Connections inherit TCP_NODELAY from their listener.
static int open_proxy(void) {
    int fd = open_bound(SOCK_STREAM, INADDR_LOOPBACK, NETWORK_PROXY_PORT);
    bool ready = fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
                 listen(fd, SOMAXCONN) == 0;
    return ready ? fd : -1;
}

// The reset that answers a SYN is the only one with ACK set and a sequence number of zero.
static int open_resets(int family) {
    struct sock_filter skip_ip_header = BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0);
    struct sock_filter skip_nothing = BPF_STMT(BPF_LDX | BPF_IMM, 0);
    struct sock_filter steps[] = {
        family == AF_INET ? skip_ip_header : skip_nothing,
        BPF_STMT(BPF_LD | BPF_B | BPF_IND, TCP_FLAGS_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_RST | TH_ACK, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_IND, TCP_SEQUENCE_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, G_MAXUINT16),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(steps), steps};
    int fd = open_socket(family, SOCK_RAW, IPPROTO_TCP);
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0 ? fd : -1;
}

const char *network_set_up(int sockets[NETWORK_SOCKET_COUNT]) {
    if (!raise_loopback() || !route_all_to_loopback(AF_INET))
        return "configure a network namespace";
    if ((sockets[NETWORK_PROXY] = open_proxy()) < 0 ||
        (sockets[NETWORK_DNS] = open_bound(SOCK_DGRAM, INADDR_ANY, DNS_PORT)) < 0 ||
        (sockets[NETWORK_RESETS_4] = open_resets(AF_INET)) < 0)
        return "open sockets in a network namespace";
    sockets[NETWORK_RESETS_6] = route_all_to_loopback(AF_INET6) ? open_resets(AF_INET6) : -1;
    return NULL;
}
