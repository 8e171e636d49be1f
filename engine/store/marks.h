// Bloom filters of the runs and text in some refusals. They can prove that something is absent.
// Letter case never matters.
#pragma once

#include "engine/store/packed.h"

// Empty when zeroed.
typedef struct {
    uint8_t runs[2048];
    uint8_t text[4096];
} Marks;

// NULL and "" mark alike.
void marks_add_run(Marks *marks, const char *run);
bool marks_may_have_run(const Marks *marks, const char *run);

void marks_add_text(Marks *marks, Packed text);
// Whether `pattern` may be part of a text. It may be a glob.
bool marks_may_have_text(const Marks *marks, const char *pattern);
