#include "engine/gate/scrub.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/descriptors.h"

enum { CHUNK_BYTES = 64 << 10 };
enum { SOURCE, DESTINATION, WITNESS, FD_COUNT };

typedef struct {
    Redactor *secrets;
    int fds[FD_COUNT];
} Scrub;

static bool flush(int fd, GString *text) {
    while (text->len > 0) {
        ssize_t written = write(fd, text->str, text->len);
        if (written >= 0)
            g_string_erase(text, 0, written);
        else if (errno == EAGAIN || errno == EINTR)
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        else
            return false;
    }
    return true;
}

static void copy(const Scrub *scrub) {
    g_autoptr(GString) held = g_string_new(NULL), clean = g_string_new(NULL);
    char chunk[CHUNK_BYTES];
    for (ssize_t size;
         (size = TEMP_FAILURE_RETRY(read(scrub->fds[SOURCE], chunk, sizeof chunk))) > 0;) {
        redact_chunk(scrub->secrets, held, clean, chunk, size);
        if (!flush(scrub->fds[DESTINATION], clean))
            return;
    }
    redact_append(scrub->secrets, clean, held->str, held->len);
    flush(scrub->fds[DESTINATION], clean);
}

static void *run(void *data) {
    Scrub *scrub = data;
    copy(scrub);
    redactor_free(scrub->secrets);
    descriptors_close(scrub->fds, FD_COUNT);
    g_free(scrub);
    return NULL;
}

int scrub_start(const Redactor *secrets, int destination, int witness) {
    Scrub scrub = {
        .fds = {-1, fcntl(destination, F_DUPFD_CLOEXEC, 0), fcntl(witness, F_DUPFD_CLOEXEC, 0)}};
    int writer;
    if (scrub.fds[DESTINATION] < 0 || scrub.fds[WITNESS] < 0 ||
        !descriptors_pipe(&scrub.fds[SOURCE], &writer)) {
        descriptors_close(scrub.fds, FD_COUNT);
        return -1;
    }
    scrub.secrets = redactor_copy(secrets);
    g_thread_unref(g_thread_new("scrub", run, g_memdup2(&scrub, sizeof scrub)));
    return writer;
}
