// cordonrc, and the check of the commands that it binds.
#include "tui/bindings.h"
#include "tui/rc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_autoptr(Error) error = NULL;
    g_autoptr(Rc) rc = rc_parse(text, "cordonrc", &error);
    if (rc)
        bindings_check(rc->keymap, &error);
    return 0;
}
