// One HTTP request and its redirects, with the egress guard asked at every step.
#pragma once

#include "engine/run/outbound.h"
#include "engine/run/reply.h"
#include "engine/run/task.h"

typedef struct {
    Reply *reply;       // NULL where it failed
    const Error *error; // ERROR_REFUSED for a refusal, which has been recorded
    const char *cause;  // "CONFIG", "TRANSPORT" or "READ_BODY"; NULL if the error has a code
} ExchangeResult;

typedef struct {
    ReplyForm form;
    int64_t timeout_ms; // for all of it; 0 leaves that to the task
    bool from_script;
    // Called once, perhaps from within exchange_start(), unless the task ends first.
    void (*done)(Task *task, const ExchangeResult *result, void *data);
    void *data;
} ExchangeOptions;

void exchange_start(Task *task, const HttpRequest *request, const ExchangeOptions *options);
