// An engine's reply, read as each of the shapes that nest the others.
#include "client/shapes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Shape *const shapes[] = {&preview_shape, &bundle_shape, &refusal_groups_shape,
                                          &gap_shape,     &patch_shape,  &run_result_shape};
    g_autofree char *json = g_strndup(size ? (const char *)data : "", size);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        model_unref(model_decode(shapes[i], json, NULL));
        model_unref(model_decode_list(shapes[i], json, NULL));
    }
    return 0;
}
