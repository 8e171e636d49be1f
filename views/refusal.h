// What the feed and the groups both say about a refusal, and do with one.
#pragma once

#include "views/ops.h"

// Why it was refused, as one word and as a phrase.
const char *refusal_word(const Refusal *refusal);
const char *refusal_reason(const Refusal *refusal);
// A phrase that is true of every refusal with this code.
const char *refusal_code_reason(const char *code);
// Who asked: the bundle, or the project's own code.
void add_refused_caller(Line *line, const Refusal *refusal);
// What was asked for: the host, or else the path, capability or limit.
void add_refused_target(Line *line, const Refusal *refusal);
// Why it was refused, and what would fix it.
void refusal_explain(const Refusal *refusal, Page *page);

// Verbs. Their item is a Refusal.
Outcome refusal_fix(View *view, const void *item);
Outcome refusal_fix_for_a_time(View *view, const void *item);
Outcome refusal_deny(View *view, const void *item);
Outcome refusal_suspend(View *view, const void *item);
Outcome refusal_open_bundle(View *view, const void *item);
Outcome refusal_export(View *view, const void *item);

// The refusals that match the view's filter, over time.
extern const SourceOps histogram_source;
void histogram_write(const Source *source, Page *page, int max_lines);
