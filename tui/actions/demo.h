// `cordon demo`: a throwaway engine with sample bundles, and the console on it.
#pragma once

#include "tui/actions/action.h"

void demo_run(Invocation *invocation);
