// How transfers join the loop. Private to client/.
#pragma once

#include "client/libcurl.h"
#include "client/loop.h"

// The transfer's CURLOPT_PRIVATE points to one of these.
typedef struct {
    void (*ended)(void *data, CURLcode result);
    void *data;
} Completion;

void client_loop_add(ClientLoop *loop, CURL *easy);
void client_loop_remove(ClientLoop *loop, CURL *easy);
