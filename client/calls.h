// The engine's API as asynchronous calls. Arguments are copied; optional text may be NULL.
#pragma once

#include "client/changes.h"
#include "client/client.h"
#include "client/model.h"

// Runs once, from the loop and never from within the call, with either a reply or an error. Both
// are borrowed: model_ref() keeps the reply. Each call below names the reply's type.
//
// ERROR_UNREACHABLE has the code "unreachable", "timeout" or, where a change may have been applied,
// "outcome_unknown". A stale token is ERROR_CONFLICT.
typedef void (*OnReply)(void *data, const void *reply, const Error *error);

// The calls that take no argument all have this type.
typedef void (*Fetch)(Client *client, OnReply done, void *data);

void client_version(Client *client, OnReply done, void *data);     // Version
void client_summary(Client *client, OnReply done, void *data);     // Summary
void client_projects(Client *client, OnReply done, void *data);    // ProjectList
void client_bundles(Client *client, OnReply done, void *data);     // BundleList
void client_inbox(Client *client, OnReply done, void *data);       // Inbox
void client_patch(Client *client, OnReply done, void *data);       // Patch
void client_gaps(Client *client, OnReply done, void *data);        // GapList
void client_probe_gaps(Client *client, OnReply done, void *data);  // GapList
void client_credentials(Client *client, OnReply done, void *data); // CredentialList
void client_pipelines(Client *client, OnReply done, void *data);   // PipelineList
void client_schedules(Client *client, OnReply done, void *data);   // ScheduleList
void client_running(Client *client, OnReply done, void *data);     // RunningList
void client_doctor(Client *client, OnReply done, void *data);      // FindingList
void client_peers(Client *client, OnReply done, void *data);       // PeerList
void client_ledger_head(Client *client, OnReply done, void *data); // LedgerHead
void client_shutdown(Client *client, OnReply done, void *data);    // nothing to read

// BundleList, of those that were refused something `within` a time such as "2m"
void client_bundles_refused(Client *client, const char *within, OnReply done, void *data);
// Bundle
void client_bundle(Client *client, const char *name, OnReply done, void *data);
// Review, of the installed bytes
void client_bundle_review(Client *client, const char *name, OnReply done, void *data);

// Paths are absolute, and on the engine's machine.
typedef struct {
    const char *path, *against;
    bool platform;
    EngineKind rules;
} ReviewQuery;

// Review
void client_review(Client *client, const ReviewQuery *query, OnReply done, void *data);

// The digests are a review's. Without `from_digest`, nothing is compared.
typedef struct {
    const char *path, *digest, *against, *from_digest;
    const char *file, *script; // one of them, to name a Content
} ContentQuery;

// Content
void client_review_content(Client *client, const ContentQuery *query, OnReply done, void *data);
// Content, of the installed bytes
void client_bundle_content(Client *client, const char *name, const ContentQuery *query,
                           OnReply done, void *data);
// ContentList, of all that differs
void client_review_diff(Client *client, const ContentQuery *query, OnReply done, void *data);

typedef struct {
    const char *url, *bundle, *hosts;
} CheckQuery;

// Check
void client_check(Client *client, const CheckQuery *query, OnReply done, void *data);

// Preview
void client_preview(Client *client, const Changes *changes, bool replay, OnReply done, void *data);
// Replay
void client_replay(Client *client, const Preview *preview, OnReply done, void *data);
// Applied. It is never retried.
void client_apply(Client *client, const Preview *preview, OnReply done, void *data);
// HistoryList, newest first. Zero means the engine's default limit, or no bound.
void client_history(Client *client, int64_t limit, int64_t before, OnReply done, void *data);

// One of `kind`, `pipeline` and `document` says what to run.
typedef struct {
    const char *kind, *pipeline, *hook;
    const char *document, *input, *config, *patch; // JSON
} RunRequest;

// RunResult
void client_run(Client *client, const RunRequest *request, OnReply done, void *data);

typedef struct {
    const char *filter;
    int64_t limit, before; // zero leaves them out
    int64_t after;
    bool forward; // the oldest rows above `after`, even where that is zero
    bool count, explain;
} RefusalQuery;

// RefusalPage
void client_refusals(Client *client, const RefusalQuery *query, OnReply done, void *data);

typedef enum { GROUP_BY_BUNDLE, GROUP_BY_HOST, GROUP_BY_CODE, GROUP_BY_PAIR } GroupBy;
extern const char *const group_by_names[];

typedef struct {
    const char *filter;
    GroupBy by;
    int64_t limit;
    bool explain;
} GroupQuery;

// RefusalGroups
void client_refusal_groups(Client *client, const GroupQuery *query, OnReply done, void *data);
// Histogram
void client_histogram(Client *client, const char *filter, int buckets, OnReply done, void *data);

// LedgerHead
void client_ledger_head_at(Client *client, int64_t seq, OnReply done, void *data);
// Verification. `head` is the JSON of a LedgerHead that was saved earlier.
void client_ledger_verify(Client *client, const char *head, OnReply done, void *data);
// Backup
void client_ledger_backup(Client *client, const char *path, OnReply done, void *data);
