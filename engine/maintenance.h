// What cordond does with files instead of serving: --restore and --verify-export.
#pragma once

#include "base/error.h"

bool maintenance_is_wanted(char *const *argv);
bool maintenance_run(char *const *argv, Error **error);
