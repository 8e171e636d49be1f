// What every route on refusals begins with: a project, a filter, and a client that may go away.
#pragma once

#include "engine/api/api.h"
#include "engine/policy/policy.h"
#include "engine/store/walk.h"

typedef struct {
    Request *request;
    Store *store;
    char *project;
    char *filter_text;
    Filter *filter;
    Policy *policy; // to explain rows by; NULL unless the client asked
    atomic_bool abandoned;
    Error *error;
} Search;

// On failure `search->error` says why. Clear the search either way, on the loop's thread.
bool search_init(Search *search, Request *request);
void search_clear(Search *search);

// These two may run on a pool thread.
Scan *search_scan(Search *search, int64_t after, bool trends);
void search_append_row(const Search *search, GString *out, Match *match);

// GET /v1/refusals/stream.
void refusals_stream(Request *request);
