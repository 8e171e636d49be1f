#include "client/shapes.h"

#include <stddef.h>

#include "client/calls.h"

// In the order of their enums.
const char *const role_names[] = {"viewer", "runner", "operator", NULL};
const char *const engine_kind_names[] = {"cordon", "zebflow", NULL};
const char *const capability_names[] = {"network",    "filesystem", "database",
                                        "credential", "process",    NULL};
const char *const bundle_state_names[] = {"active", "suspended", "tampered", "drifted", NULL};
const char *const grant_effect_names[] = {"grant", "deny", NULL};
const char *const host_standing_names[] = {"declared", "granted", "denied", "undeclared", NULL};
const char *const difference_kind_names[] = {"added", "removed", "changed", NULL};
static const char *const omission_names[] = {"", "binary", "too_large", NULL};
const char *const verdict_names[] = {"allow", "undeclared", "private", "invalid", NULL};
const char *const change_op_names[] = {"install",        "remove",
                                       "suspend",        "resume",
                                       "withhold",       "grant",
                                       "deny",           "revoke",
                                       "patch_set",      "patch_unset",
                                       "patch_import",   "undo",
                                       "credential_set", "credential_remove",
                                       "pipeline_add",   "pipeline_remove",
                                       "schedule_add",   "schedule_remove",
                                       "project_add",    "peer_approve",
                                       "peer_revoke",    NULL};
const char *const gap_state_names[] = {"open", "closed", "inert", NULL};
static const char *const probe_result_names[] = {"held", "breached", NULL};
static const char *const peer_state_names[] = {"pending", "approved", NULL};
const char *const group_by_names[] = {"bundle", "host", "code", "pair", NULL};
static const char *const package_type_names[] = {"bundle", "program", NULL};
static const char *const becomes_names[] = {"admitted", "refused", NULL};
static const char *const key_type_names[] = {"bool", "number", "list", "text", NULL};

// clang-format off
#define TYPE_OF(member) _Generic((member),                                                  \
    const char *: FIELD_TEXT, int64_t: FIELD_INTEGER, bool: FIELD_BOOL,                     \
    Strings: FIELD_STRINGS, Counts: FIELD_COUNTS, PairList: FIELD_PAIRS,                    \
    CapabilitySet: FIELD_CAPABILITIES)

// A member whose C type says how to read it.
#define PLAIN(Type, member) {#member, offsetof(Type, member), TYPE_OF(((Type *)0)->member)}
#define NULLABLE(Type, member) {#member, offsetof(Type, member), FIELD_OPTIONAL_TEXT}
#define JSON(Type, member) {#member, offsetof(Type, member), FIELD_JSON}
#define TIME(Type, member) {#member, offsetof(Type, member), FIELD_TIME}
#define ENUM(Type, member, names) {#member, offsetof(Type, member), FIELD_ENUM, NULL, names}
#define OBJECT(Type, member, shape) {#member, offsetof(Type, member), FIELD_OBJECT, &shape}
#define LIST(Type, member, shape) {#member, offsetof(Type, member), FIELD_LIST, &shape}
#define SHAPE(Type, ...) {sizeof(Type), (const Field[]){__VA_ARGS__, {NULL}}}

static const Shape layer_shape = SHAPE(Layer,
    PLAIN(Layer, name), PLAIN(Layer, detail), PLAIN(Layer, active));

const Shape version_shape = SHAPE(Version,
    PLAIN(Version, version), PLAIN(Version, pid), TIME(Version, started),
    ENUM(Version, role, role_names), PLAIN(Version, private_net),
    PLAIN(Version, flags), PLAIN(Version, listen), LIST(Version, layers, layer_shape));

const Shape summary_shape = SHAPE(Summary,
    PLAIN(Summary, project), ENUM(Summary, engine, engine_kind_names), PLAIN(Summary, read_only),
    PLAIN(Summary, revision), PLAIN(Summary, bundles), PLAIN(Summary, refusals),
    PLAIN(Summary, last_seq), PLAIN(Summary, gaps_open), PLAIN(Summary, inbox),
    PLAIN(Summary, running), PLAIN(Summary, unrecorded), PLAIN(Summary, notices),
    PLAIN(Summary, listen));

const Shape project_shape = SHAPE(Project,
    PLAIN(Project, name), ENUM(Project, engine, engine_kind_names), PLAIN(Project, read_only),
    PLAIN(Project, revision), PLAIN(Project, bundles));

static const Shape grant_shape = SHAPE(Grant,
    ENUM(Grant, effect, grant_effect_names), PLAIN(Grant, kind), PLAIN(Grant, value),
    TIME(Grant, expires));

static const Shape step_shape = SHAPE(Step,
    PLAIN(Step, bundle), PLAIN(Step, function), PLAIN(Step, node), PLAIN(Step, kind));

static const Shape reason_shape = SHAPE(Reason,
    ENUM(Reason, capability, capability_names), LIST(Reason, path, step_shape));

static const Shape node_shape = SHAPE(Node,
    PLAIN(Node, kind), PLAIN(Node, title), PLAIN(Node, example), PLAIN(Node, trigger),
    PLAIN(Node, hooks), PLAIN(Node, capabilities));

static const Shape host_use_shape = SHAPE(HostUse,
    PLAIN(HostUse, host), ENUM(HostUse, standing, host_standing_names), PLAIN(HostUse, calls),
    TIME(HostUse, last_call), PLAIN(HostUse, refused), TIME(HostUse, last_refused));

const Shape bundle_shape = SHAPE(Bundle,
    PLAIN(Bundle, name), PLAIN(Bundle, version), PLAIN(Bundle, digest), PLAIN(Bundle, title),
    PLAIN(Bundle, generation), PLAIN(Bundle, consented_by), ENUM(Bundle, type, package_type_names),
    ENUM(Bundle, state, bundle_state_names), PLAIN(Bundle, platform), PLAIN(Bundle, wasm), PLAIN(Bundle, nests),
    PLAIN(Bundle, any_host), PLAIN(Bundle, capabilities), PLAIN(Bundle, withheld),
    PLAIN(Bundle, hosts), PLAIN(Bundle, gaps), LIST(Bundle, grants, grant_shape),
    TIME(Bundle, breaker_until), TIME(Bundle, consented), PLAIN(Bundle, refused),
    TIME(Bundle, last_refused), PLAIN(Bundle, spark), PLAIN(Bundle, description),
    LIST(Bundle, reasons, reason_shape), LIST(Bundle, host_use, host_use_shape),
    LIST(Bundle, nodes, node_shape), PLAIN(Bundle, credentials));


static const Shape credential_kind_shape = SHAPE(CredentialKind,
    PLAIN(CredentialKind, kind), PLAIN(CredentialKind, title), PLAIN(CredentialKind, fields));

static const Shape package_file_shape = SHAPE(PackageFile,
    PLAIN(PackageFile, path), PLAIN(PackageFile, size));

static const Shape script_shape = SHAPE(Script,
    PLAIN(Script, function), PLAIN(Script, node), PLAIN(Script, source));

static const Shape program_shape = SHAPE(Program,
    PLAIN(Program, interpreter), PLAIN(Program, command), PLAIN(Program, read),
    PLAIN(Program, write), PLAIN(Program, env), PLAIN(Program, secrets));

static const Shape difference_shape = SHAPE(Difference,
    PLAIN(Difference, what), PLAIN(Difference, value),
    ENUM(Difference, change, difference_kind_names));

static const Shape upgrade_shape = SHAPE(Upgrade,
    PLAIN(Upgrade, from_version), PLAIN(Upgrade, from_digest), PLAIN(Upgrade, widens),
    LIST(Upgrade, changes, difference_shape), PLAIN(Upgrade, grants_kept),
    PLAIN(Upgrade, grants_dropped));

const Shape review_shape = SHAPE(Review,
    PLAIN(Review, name), PLAIN(Review, version), PLAIN(Review, digest), PLAIN(Review, title),
    PLAIN(Review, description), PLAIN(Review, generation), PLAIN(Review, path),
    PLAIN(Review, verdict), PLAIN(Review, risk), ENUM(Review, type, package_type_names),
    PLAIN(Review, capabilities), LIST(Review, reasons, reason_shape),
    LIST(Review, credentials, credential_kind_shape),
    LIST(Review, nodes, node_shape), LIST(Review, files, package_file_shape),
    LIST(Review, scripts, script_shape), PLAIN(Review, unusual), PLAIN(Review, hosts),
    PLAIN(Review, undeclared_urls), PLAIN(Review, composes), PLAIN(Review, unknown_kinds),
    PLAIN(Review, unsupported_kinds), PLAIN(Review, effects), PLAIN(Review, not_reviewed),
    PLAIN(Review, unchanged),
    PLAIN(Review, warnings), PLAIN(Review, violations), OBJECT(Review, program, program_shape),
    OBJECT(Review, upgrade, upgrade_shape), PLAIN(Review, needs_platform),
    PLAIN(Review, installable));

const Shape content_shape = SHAPE(Content,
    PLAIN(Content, what), PLAIN(Content, name), NULLABLE(Content, text), NULLABLE(Content, diff),
    ENUM(Content, change, difference_kind_names), ENUM(Content, omitted, omission_names),
    PLAIN(Content, size), PLAIN(Content, from_size));

static const Shape inbox_package_shape = SHAPE(InboxPackage,
    PLAIN(InboxPackage, path), PLAIN(InboxPackage, name), PLAIN(InboxPackage, version),
    PLAIN(InboxPackage, digest), PLAIN(InboxPackage, problem), PLAIN(InboxPackage, upgrade),
    PLAIN(InboxPackage, installable), TIME(InboxPackage, modified));

const Shape inbox_shape = SHAPE(Inbox,
    PLAIN(Inbox, folder), LIST(Inbox, packages, inbox_package_shape));

const Shape check_shape = SHAPE(Check,
    ENUM(Check, verdict, verdict_names), PLAIN(Check, blocked), PLAIN(Check, host), PLAIN(Check, reason));

const Shape change_shape = SHAPE(Change,
    ENUM(Change, op, change_op_names), NULLABLE(Change, bundle), NULLABLE(Change, kind),
    NULLABLE(Change, value), NULLABLE(Change, key), NULLABLE(Change, name), NULLABLE(Change, path),
    NULLABLE(Change, digest), NULLABLE(Change, every),
    {"for", offsetof(Change, duration), FIELD_OPTIONAL_TEXT}, PLAIN(Change, platform),
    PLAIN(Change, any_host), PLAIN(Change, withhold), PLAIN(Change, hosts), PLAIN(Change, fields),
    PLAIN(Change, secrets), JSON(Change, document), JSON(Change, input), JSON(Change, config));

static const Shape preview_line_shape = SHAPE(PreviewLine,
    PLAIN(PreviewLine, op), PLAIN(PreviewLine, subject), PLAIN(PreviewLine, before),
    PLAIN(PreviewLine, after), PLAIN(PreviewLine, summary), TIME(PreviewLine, until));

static const Shape stop_shape = SHAPE(Stop,
    PLAIN(Stop, bundle), PLAIN(Stop, reason), PLAIN(Stop, nodes), PLAIN(Stop, runs));

static const Shape replay_host_shape = SHAPE(ReplayHost,
    PLAIN(ReplayHost, bundle), PLAIN(ReplayHost, host), PLAIN(ReplayHost, count),
    ENUM(ReplayHost, becomes, becomes_names));

const Shape replay_shape = SHAPE(Replay,
    PLAIN(Replay, admitted), PLAIN(Replay, refused), LIST(Replay, hosts, replay_host_shape));

const Shape preview_shape = SHAPE(Preview,
    PLAIN(Preview, project), NULLABLE(Preview, token), NULLABLE(Preview, confirm),
    PLAIN(Preview, revision), PLAIN(Preview, widens), LIST(Preview, changes, preview_line_shape),
    LIST(Preview, stops, stop_shape), LIST(Preview, reviews, review_shape), PLAIN(Preview, opens),
    PLAIN(Preview, gaps_opened), PLAIN(Preview, gaps_closed),
    OBJECT(Preview, replay, replay_shape),
    JSON(Preview, patch));

const Shape applied_shape = SHAPE(Applied,
    PLAIN(Applied, revision), PLAIN(Applied, unrecorded));

const Shape history_entry_shape = SHAPE(HistoryEntry,
    PLAIN(HistoryEntry, project), PLAIN(HistoryEntry, actor), PLAIN(HistoryEntry, op),
    PLAIN(HistoryEntry, summary), PLAIN(HistoryEntry, seq), TIME(HistoryEntry, time),
    PLAIN(HistoryEntry, revision));

static const Shape patch_key_shape = SHAPE(PatchKey,
    PLAIN(PatchKey, key), PLAIN(PatchKey, effective), PLAIN(PatchKey, source),
    PLAIN(PatchKey, help), {"default", offsetof(PatchKey, default_value), FIELD_TEXT},
    NULLABLE(PatchKey, platform), NULLABLE(PatchKey, project), ENUM(PatchKey, type, key_type_names),
    TIME(PatchKey, expires), PLAIN(PatchKey, widened), PLAIN(PatchKey, inert));

const Shape patch_shape = SHAPE(Patch,
    PLAIN(Patch, revision), JSON(Patch, project), LIST(Patch, keys, patch_key_shape));

static const Shape probe_shape = SHAPE(Probe,
    ENUM(Probe, result, probe_result_names), TIME(Probe, time), PLAIN(Probe, detail));

const Shape gap_shape = SHAPE(Gap,
    PLAIN(Gap, id), PLAIN(Gap, severity), PLAIN(Gap, title), PLAIN(Gap, evidence), PLAIN(Gap, fix),
    PLAIN(Gap, in_zebflow), ENUM(Gap, state, gap_state_names), PLAIN(Gap, standing),
    PLAIN(Gap, bundles), LIST(Gap, changes, change_shape), OBJECT(Gap, probe, probe_shape));

const Shape credential_shape = SHAPE(Credential,
    PLAIN(Credential, name), PLAIN(Credential, kind), PLAIN(Credential, hosts),
    PLAIN(Credential, secrets), PLAIN(Credential, fields));

const Shape pipeline_shape = SHAPE(Pipeline,
    PLAIN(Pipeline, name), PLAIN(Pipeline, description), PLAIN(Pipeline, nodes));

const Shape schedule_shape = SHAPE(Schedule,
    PLAIN(Schedule, name), PLAIN(Schedule, kind), PLAIN(Schedule, every));

static const Shape run_error_shape = SHAPE(RunError,
    PLAIN(RunError, code), PLAIN(RunError, message));

const Shape run_result_shape = SHAPE(RunResult,
    PLAIN(RunResult, run), PLAIN(RunResult, pin), JSON(RunResult, payload),
    PLAIN(RunResult, refused), OBJECT(RunResult, error, run_error_shape));

static const Shape connection_shape = SHAPE(Connection,
    PLAIN(Connection, host), PLAIN(Connection, port), TIME(Connection, opened),
    PLAIN(Connection, sent), PLAIN(Connection, received));

const Shape running_shape = SHAPE(Running,
    PLAIN(Running, id), PLAIN(Running, bundle), PLAIN(Running, pid), TIME(Running, started),
    LIST(Running, connections, connection_shape));

const Shape finding_shape = SHAPE(Finding,
    PLAIN(Finding, name), PLAIN(Finding, detail), PLAIN(Finding, remedy), PLAIN(Finding, ok));

const Shape refusal_shape = SHAPE(Refusal,
    PLAIN(Refusal, seq), TIME(Refusal, time), PLAIN(Refusal, revision), PLAIN(Refusal, port),
    PLAIN(Refusal, hop), PLAIN(Refusal, project), PLAIN(Refusal, bundle), PLAIN(Refusal, node),
    PLAIN(Refusal, kind), PLAIN(Refusal, run), PLAIN(Refusal, host), PLAIN(Refusal, subject),
    PLAIN(Refusal, code), PLAIN(Refusal, message), PLAIN(Refusal, chain),
    PLAIN(Refusal, refused_by), PLAIN(Refusal, reported), PLAIN(Refusal, check),
    PLAIN(Refusal, steps), LIST(Refusal, changes, change_shape));

const Shape refusal_page_shape = SHAPE(RefusalPage,
    LIST(RefusalPage, rows, refusal_shape), PLAIN(RefusalPage, older), PLAIN(RefusalPage, newer),
    PLAIN(RefusalPage, total), PLAIN(RefusalPage, last_seq), PLAIN(RefusalPage, pruned));

static const Shape refusal_group_shape = SHAPE(RefusalGroup,
    PLAIN(RefusalGroup, key), PLAIN(RefusalGroup, bundle), PLAIN(RefusalGroup, host),
    PLAIN(RefusalGroup, code), PLAIN(RefusalGroup, filter), PLAIN(RefusalGroup, count),
    TIME(RefusalGroup, first), TIME(RefusalGroup, last), PLAIN(RefusalGroup, spark),
    OBJECT(RefusalGroup, latest, refusal_shape), PLAIN(RefusalGroup, other_hosts));

const Shape refusal_groups_shape = SHAPE(RefusalGroups,
    LIST(RefusalGroups, groups, refusal_group_shape), PLAIN(RefusalGroups, total));

const Shape histogram_shape = SHAPE(Histogram,
    TIME(Histogram, start), PLAIN(Histogram, step_ms), PLAIN(Histogram, counts));

static const Shape ledger_chain_shape = SHAPE(LedgerChain,
    PLAIN(LedgerChain, name), PLAIN(LedgerChain, hash), PLAIN(LedgerChain, seq));

const Shape ledger_head_shape = SHAPE(LedgerHead,
    PLAIN(LedgerHead, key),
    LIST(LedgerHead, chains, ledger_chain_shape), TIME(LedgerHead, time), PLAIN(LedgerHead, hash_at));

const Shape verification_shape = SHAPE(Verification,
    PLAIN(Verification, ok), PLAIN(Verification, records), PLAIN(Verification, problems),
    PLAIN(Verification, not_proved), JSON(Verification, head));

const Shape backup_shape = SHAPE(Backup,
    PLAIN(Backup, path), PLAIN(Backup, bytes));

const Shape peer_shape = SHAPE(Peer,
    PLAIN(Peer, id), PLAIN(Peer, name), PLAIN(Peer, role), PLAIN(Peer, code),
    ENUM(Peer, state, peer_state_names), TIME(Peer, since), TIME(Peer, expires));

const Shape review_query_shape = SHAPE(ReviewQuery,
    NULLABLE(ReviewQuery, path), NULLABLE(ReviewQuery, against), PLAIN(ReviewQuery, platform),
    ENUM(ReviewQuery, rules, engine_kind_names));

const Shape content_query_shape = SHAPE(ContentQuery,
    NULLABLE(ContentQuery, path), NULLABLE(ContentQuery, digest), NULLABLE(ContentQuery, against),
    NULLABLE(ContentQuery, from_digest), NULLABLE(ContentQuery, file),
    NULLABLE(ContentQuery, script));

const Shape run_request_shape = SHAPE(RunRequest,
    NULLABLE(RunRequest, kind), NULLABLE(RunRequest, pipeline), NULLABLE(RunRequest, hook),
    JSON(RunRequest, document), JSON(RunRequest, input), JSON(RunRequest, config),
    JSON(RunRequest, patch));
// clang-format on
