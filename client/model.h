// The engine's replies, decoded. Members are named as in docs/api.md.
//
// A reply is one read-only, reference-counted block: all that it points to lives as long as it
// does. Text is never NULL unless a comment says so, and is the engine's as it came: escape it to
// show it. Times are milliseconds since 1970, and zero for "never".
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// These take a whole reply, never a part of one. The first two accept NULL.
void *model_ref(const void *reply);
void model_unref(const void *reply);
// The reply as JSON that is safe on a terminal.
char *model_json(const void *reply);

#define LIST_OF(Item)      \
    struct {               \
        const Item *items; \
        size_t count;      \
    }

// `items` also ends in NULL.
typedef struct {
    const char *const *items;
    size_t count;
} Strings;

typedef LIST_OF(int64_t) Counts;

typedef struct {
    const char *name, *value;
} Pair;
typedef LIST_OF(Pair) PairList;

// ---- Engine

typedef enum { ROLE_VIEWER, ROLE_RUNNER, ROLE_OPERATOR } Role;
extern const char *const role_names[];

typedef enum { ENGINE_CORDON, ENGINE_ZEBFLOW } EngineKind;
extern const char *const engine_kind_names[];

typedef struct {
    const char *name, *detail;
    bool active;
} Layer;

typedef struct {
    const char *version;
    int64_t pid, started;
    Role role;
    bool private_net;
    Strings flags;      // for an operator only, like `listen`
    const char *listen; // empty where it serves no other machine
    LIST_OF(Layer) layers;
} Version;

typedef struct {
    const char *project;
    EngineKind engine;
    bool read_only;
    int64_t revision, bundles, refusals, last_seq, gaps_open, inbox, running, unrecorded;
    Strings notices;
    const char *listen; // as in Version
} Summary;

typedef struct {
    const char *name;
    EngineKind engine;
    bool read_only;
    int64_t revision, bundles;
} Project;
typedef LIST_OF(Project) ProjectList;

// ---- Bundles

typedef enum {
    CAPABILITY_NETWORK,
    CAPABILITY_FILESYSTEM,
    CAPABILITY_DATABASE,
    CAPABILITY_CREDENTIAL,
    CAPABILITY_PROCESS,
    CAPABILITY_COUNT,
} Capability;
extern const char *const capability_names[];

typedef struct {
    bool has[CAPABILITY_COUNT];
} CapabilitySet;

typedef enum { PACKAGE_BUNDLE, PACKAGE_PROGRAM } PackageType;

typedef enum { BUNDLE_ACTIVE, BUNDLE_SUSPENDED, BUNDLE_TAMPERED, BUNDLE_DRIFTED } BundleState;
extern const char *const bundle_state_names[];

typedef enum { EFFECT_GRANT, EFFECT_DENY } GrantEffect;
extern const char *const grant_effect_names[];

typedef struct {
    GrantEffect effect;
    const char *kind, *value;
    int64_t expires;
} Grant;

typedef struct {
    const char *bundle, *function, *node, *kind;
} Step;

typedef struct {
    Capability capability;
    LIST_OF(Step) path; // outermost first
} Reason;
typedef LIST_OF(Reason) ReasonList;

typedef struct {
    const char *kind, *title, *example;
    bool trigger;
    Strings hooks;
    CapabilitySet capabilities;
} Node;
typedef LIST_OF(Node) NodeList;

typedef enum { HOST_DECLARED, HOST_GRANTED, HOST_DENIED, HOST_UNDECLARED } HostStanding;
extern const char *const host_standing_names[];

typedef struct {
    const char *host;
    HostStanding standing;
    int64_t calls, last_call, refused, last_refused;
} HostUse;

typedef struct {
    const char *name, *version, *digest, *title, *generation, *consented_by;
    PackageType type;
    BundleState state;
    bool platform, wasm, nests, any_host;
    CapabilitySet capabilities, withheld;
    Strings hosts, gaps;
    LIST_OF(Grant) grants;
    int64_t breaker_until, consented, refused, last_refused;
    Counts spark;
    NodeList nodes; // in a list, only their kinds

    // Filled by client_bundle() alone.
    const char *description;
    ReasonList reasons;
    LIST_OF(HostUse) host_use;
    Strings credentials;
} Bundle;
typedef LIST_OF(Bundle) BundleList;

typedef struct {
    const char *kind, *title;
    Strings fields;
} CredentialKind;

typedef struct {
    const char *path;
    int64_t size;
} PackageFile;

typedef struct {
    const char *function, *node, *source;
} Script;

typedef struct {
    const char *interpreter;
    Strings command, read, write, env, secrets;
} Program;

typedef enum { DIFFERENCE_ADDED, DIFFERENCE_REMOVED, DIFFERENCE_CHANGED } DifferenceKind;
extern const char *const difference_kind_names[];

typedef struct {
    const char *what, *value;
    DifferenceKind change;
} Difference;

typedef struct {
    const char *from_version, *from_digest;
    bool widens;
    LIST_OF(Difference) changes;
    Strings grants_kept, grants_dropped;
} Upgrade;

typedef struct Review {
    const char *name, *version, *digest, *title, *description, *generation, *path, *verdict, *risk;
    PackageType type;
    CapabilitySet capabilities;
    ReasonList reasons;
    LIST_OF(CredentialKind) credentials;
    NodeList nodes;
    LIST_OF(PackageFile) files;
    LIST_OF(Script) scripts;
    Strings unusual, hosts, undeclared_urls, composes, unknown_kinds, unsupported_kinds;
    Strings effects, not_reviewed, warnings, violations;
    const Program *program; // or NULL
    const Upgrade *upgrade; // or NULL
    bool unchanged;         // the same bytes as the older version, so there is no `upgrade`
    bool needs_platform, installable;
} Review;

typedef enum { OMITTED_NOTHING, OMITTED_BINARY, OMITTED_TOO_LARGE } Omission;

// One script or file of a package.
typedef struct {
    const char *what, *name;
    const char *text, *diff; // either may be NULL
    DifferenceKind change;   // only where two versions were compared, and differ
    Omission omitted;
    int64_t size, from_size;
} Content;

typedef LIST_OF(Content) ContentList;

typedef struct {
    const char *path, *name, *version, *digest, *problem;
    bool upgrade, installable;
    int64_t modified;
} InboxPackage;

typedef struct {
    const char *folder;
    LIST_OF(InboxPackage) packages;
} Inbox;

typedef enum { VERDICT_ALLOW, VERDICT_UNDECLARED, VERDICT_PRIVATE, VERDICT_INVALID } Verdict;
extern const char *const verdict_names[];

typedef struct {
    Verdict verdict;
    bool blocked; // the verdict is undeclared, but for another reason than the host list
    const char *host, *reason;
} Check;

// ---- Changes

typedef enum {
    CHANGE_INSTALL,
    CHANGE_REMOVE,
    CHANGE_SUSPEND,
    CHANGE_RESUME,
    CHANGE_WITHHOLD,
    CHANGE_GRANT,
    CHANGE_DENY,
    CHANGE_REVOKE,
    CHANGE_PATCH_SET,
    CHANGE_PATCH_UNSET,
    CHANGE_PATCH_IMPORT,
    CHANGE_UNDO,
    CHANGE_CREDENTIAL_SET,
    CHANGE_CREDENTIAL_REMOVE,
    CHANGE_PIPELINE_ADD,
    CHANGE_PIPELINE_REMOVE,
    CHANGE_SCHEDULE_ADD,
    CHANGE_SCHEDULE_REMOVE,
    CHANGE_PROJECT_ADD,
    CHANGE_PEER_APPROVE,
    CHANGE_PEER_REVOKE,
} ChangeOp;
extern const char *const change_op_names[];

// What the engine proposes as a fix, and what client/changes.h sends. Text that the op does not
// take is NULL.
typedef struct {
    ChangeOp op;
    const char *bundle, *kind, *value, *key, *name, *path, *digest, *every;
    const char *duration; // "for" in the API
    bool platform, any_host;
    Strings withhold, hosts;
    PairList fields, secrets;
    const char *document, *input, *config; // JSON
} Change;
typedef LIST_OF(Change) ChangeList;

typedef struct {
    const char *op, *subject, *before, *after, *summary;
    int64_t until;
} PreviewLine;

typedef struct {
    const char *bundle, *reason;
    Strings nodes;
    int64_t runs;
} Stop;

typedef enum { BECOMES_ADMITTED, BECOMES_REFUSED } Becomes;

typedef struct {
    const char *bundle, *host;
    int64_t count;
    Becomes becomes;
} ReplayHost;

typedef struct Replay {
    int64_t admitted, refused;
    LIST_OF(ReplayHost) hosts;
} Replay;

typedef struct Preview {
    const char *project;
    const char *token;   // NULL for a viewer
    const char *confirm; // the word to type; NULL where a plain yes will do
    int64_t revision;
    bool widens;
    LIST_OF(PreviewLine) changes;
    LIST_OF(Stop) stops;
    LIST_OF(Review) reviews;
    Strings opens, gaps_opened, gaps_closed;
    const Replay *replay; // or NULL
    const char *patch;    // the project's layer as it would be, as indented JSON
} Preview;

typedef struct {
    int64_t revision;
    const char *unrecorded; // why a narrowing is in force without its record, or empty
} Applied;

typedef struct {
    const char *project, *actor, *op, *summary;
    int64_t seq, time, revision;
} HistoryEntry;
typedef LIST_OF(HistoryEntry) HistoryList;

// ---- Policy

typedef enum { KEY_BOOL, KEY_NUMBER, KEY_LIST, KEY_TEXT } KeyType;

typedef struct {
    const char *key, *effective, *source, *help;
    const char *default_value;      // "default" in the API
    const char *platform, *project; // NULL where that layer is silent
    KeyType type;
    int64_t expires;
    bool widened, inert;
} PatchKey;

typedef struct {
    int64_t revision;
    const char *project; // the project's layer in Zebflow's shape, as indented JSON
    LIST_OF(PatchKey) keys;
} Patch;

typedef enum { GAP_OPEN, GAP_CLOSED, GAP_INERT } GapState;
extern const char *const gap_state_names[];

typedef enum { PROBE_HELD, PROBE_BREACHED } ProbeResult;

typedef struct {
    ProbeResult result;
    int64_t time;
    const char *detail;
} Probe;

typedef struct {
    const char *id, *severity, *title, *evidence, *fix, *in_zebflow;
    GapState state;
    bool standing;
    Strings bundles;
    ChangeList changes;
    const Probe *probe; // or NULL
} Gap;
typedef LIST_OF(Gap) GapList;

typedef struct {
    const char *name, *kind;
    Strings hosts, secrets; // `secrets` names fields
    PairList fields;
} Credential;
typedef LIST_OF(Credential) CredentialList;

typedef struct {
    const char *name, *description;
    int64_t nodes;
} Pipeline;
typedef LIST_OF(Pipeline) PipelineList;

typedef struct {
    const char *name, *kind, *every;
} Schedule;
typedef LIST_OF(Schedule) ScheduleList;

// ---- Running

typedef struct {
    const char *code, *message;
} RunError;

typedef struct {
    const char *run, *pin;
    const char *payload; // indented JSON
    bool refused;
    const RunError *error; // or NULL
} RunResult;

typedef struct {
    const char *host;
    int64_t port, opened, sent, received;
} Connection;

typedef struct {
    const char *id, *bundle;
    int64_t pid, started;
    LIST_OF(Connection) connections;
} Running;
typedef LIST_OF(Running) RunningList;

typedef struct {
    const char *name, *detail, *remedy;
    bool ok;
} Finding;
typedef LIST_OF(Finding) FindingList;

// ---- Refusals

typedef struct Refusal {
    int64_t seq, time, revision, port, hop;
    const char *project, *bundle, *node, *kind, *run, *host, *subject, *code, *message;
    Strings chain, refused_by;
    bool reported;

    // Filled when the query asks to explain.
    const char *check;
    Strings steps;
    ChangeList changes;
} Refusal;

typedef struct {
    LIST_OF(Refusal) rows; // oldest first
    bool older, newer;
    int64_t total, last_seq, pruned;
} RefusalPage;

typedef struct {
    const char *key, *bundle, *host, *code, *filter;
    int64_t count, first, last;
    bool other_hosts; // it gathers hosts too many to tell apart
    Counts spark;
    const Refusal *latest; // or NULL
} RefusalGroup;

typedef struct {
    LIST_OF(RefusalGroup) groups;
    int64_t total;
} RefusalGroups;

typedef struct {
    int64_t start, step_ms;
    Counts counts;
} Histogram;

// ---- Ledger and peers

typedef struct {
    const char *name, *hash;
    int64_t seq;
} LedgerChain;

typedef struct {
    const char *key;
    const char *hash_at; // of the change that client_ledger_head_at() asked about
    LIST_OF(LedgerChain) chains;
    int64_t time;
} LedgerHead;

typedef struct {
    bool ok;
    int64_t records;
    Strings problems, not_proved;
    const char *head; // JSON, to keep for the next verification
} Verification;

typedef struct {
    const char *path;
    int64_t bytes;
} Backup;

typedef enum { PEER_PENDING, PEER_APPROVED } PeerState;

typedef struct {
    const char *id, *name, *role, *code; // `role` is empty while pending
    PeerState state;
    int64_t since, expires;
} Peer;
typedef LIST_OF(Peer) PeerList;
