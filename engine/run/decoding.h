// The last step of an exchange: the reply is decoded and redacted, then handed to whoever asked.
#pragma once

#include "engine/run/exchange.h"

// Takes `reply`, which `host` sent.
void decoding_start(Task *task, Reply *reply, const char *host, const ExchangeOptions *options);
