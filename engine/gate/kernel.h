// Finds out, by trying them, which of the kernel's protections this machine offers.
#pragma once

#include "base/json.h"

// [{name, ok, detail, remedy}]. It starts a sandbox and waits for it; any thread may call.
json_t *kernel_inspect(void);

// The names of the findings that are not ok.
GStrv kernel_missing_layers(const json_t *findings);
// Fails where programs cannot be confined.
bool kernel_can_confine(const json_t *findings, Error **error);
