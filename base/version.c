#include "base/version.h"

const char cordon_version[] = CORDON_VERSION;
