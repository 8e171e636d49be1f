// A datagram to a sandbox's DNS port.
#include <glib.h>

#include "engine/gate/question.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree unsigned char *packet = g_memdup2(data, size);
    Question question = question_deny(packet, size);
    g_assert(question.reply_size <= size);
    g_free(question.name);
    return 0;
}
