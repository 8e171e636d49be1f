// `cordon pair URL`: this end of pairing with an engine on another machine.
#pragma once

#include "tui/actions/action.h"

void pair_run(Invocation *invocation);
