// Each project's inbox: a folder whose packages wait for a review.
#pragma once

#include "engine/api/api.h"

bool inbox_start(Engine *engine, Error **error);
void inbox_stop(Engine *engine);
void inbox_summarize(Engine *engine, const char *project, json_t *summary);
void inbox_list(Request *request);
