// cordon-worker: runs one owner's scripts and WASM for cordond, one call at a time.
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "engine/worker/process/confine.h"
#include "engine/worker/process/realm.h"

int main(int argc, char **argv) {
    guint64 memory_bytes;
    if (argc != 2 || !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT64, &memory_bytes, NULL)) {
        fputs("cordon-worker is started by cordond\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A collection frees small blocks by the thousand, which fast bins only leave to merge later.
    mallopt(M_MXFAST, 0);
    realm_init();
    Realm *realm = realm_new();
    if (!confine_worker(memory_bytes)) {
        perror("cordon-worker: cannot confine itself");
        return EXIT_FAILURE;
    }
    channel_send((WireHeader){.kind = WIRE_READY}, "", 0);

    for (;;) {
        g_auto(Frame) frame = {0};
        channel_receive(&frame);
        if (frame.header.kind == WIRE_RESOLVE || frame.header.kind == WIRE_REJECT)
            continue; // an answer that its call did not wait for
        realm_serve(realm, &frame);
        // The result has gone, so the next realm is built while nobody waits.
        realm_free(realm);
        realm = realm_new();
    }
}
