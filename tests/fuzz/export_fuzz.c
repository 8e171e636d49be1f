// The offline check of a ledger export, given a valid header and any lines after it.
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "engine/store/export_format.h"
#include "engine/store/offline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *header =
        g_strdup_printf("{\"format\":\"" EXPORT_FORMAT "\",\"head\":{\"key\":\"%064d\"}}\n", 1);
    g_auto(Descriptor) fd = memfd_create("export", MFD_CLOEXEC);
    file_write_all(fd, header, strlen(header));
    file_write_all(fd, data, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    json_decref(export_verify(path, NULL, NULL));
    return 0;
}
