// Somebody else's code, read and validated: a Zebflow node bundle, or a program.
#pragma once

#include "engine/bundle/pipeline.h"
#include "engine/bundle/program.h"
#include "engine/bundle/tree.h"

typedef struct {
    const char *name;
    const char *path;
    Pipeline *pipeline; // NULL where a hub package left it out, which is a violation
} Function;

typedef struct {
    const char *name;
    const char *path;
    GBytes *bytes; // NULL where a hub package left it out, which is a violation
} Module;

// What a node runs: a function, an export of a WASM module, or (all NULL) nothing.
typedef struct {
    const Function *function;
    const Module *module;
    const char *export_name;
} Binding;

typedef enum { ENTRY_RUN, ENTRY_ACTIVATE, ENTRY_DEACTIVATE, ENTRY_COUNT } EntryPoint;

// "run", "on_activate" or "on_deactivate".
const char *entry_point_name(EntryPoint entry);

// Here and below, JSON is in the manifest's shape, validated, and NULL where absent.
typedef struct {
    const char *kind;
    const char *title;
    const char *config_key;     // where a node's config names the credential
    const json_t *fields;       // [{key, label, type, required, ...}]
    const json_t *placeholders; // {NAME: field}
} CredentialType;

// A kind that the bundle provides.
typedef struct {
    const char *kind;
    const char *title;
    const char *description;
    Generation generation;
    char *answer_key; // see kind_answer_key()
    Binding entries[ENTRY_COUNT];
    GPtrArray *credentials;      // CredentialType
    const char *trigger;         // its type; NULL unless the node is a trigger
    const json_t *secret_header; // {header, placeholder}
    const json_t *properties;    // of config_schema
    const json_t *flags;         // [{config_key, kind, required, choices, ...}]
    const json_t *profiles;      // [{provider, credential_kinds, models, ...}]
} BundleNode;

// Immutable and reference-counted, so any thread may read one. No list is NULL.
typedef struct {
    const char *name;
    const char *version;
    const char *title;
    const char *description;
    char *digest; // Zebflow's tree digest, "sha256:...", which is also the SHA-256 of `archive`
    Generation generation;
    bool needs_platform; // it provides a kind with a platform name
    GStrv hosts;         // as declared

    Program *program;       // NULL for a bundle; a program has none of the next four
    GPtrArray *nodes;       // BundleNode
    GPtrArray *functions;   // Function
    GPtrArray *modules;     // Module
    GPtrArray *credentials; // CredentialType

    GBytes *archive;  // every file, as it is stored
    GPtrArray *files; // PackageFile, in the archive's order

    // Sentences for the review, found while reading.
    GPtrArray *warnings, *effects, *not_reviewed;
    bool activates_pipelines; // in Zebflow, as one of its effects

    // How its name and the domain of each host look: every later review compares against them.
    char *name_shape;
    GArray *domains; // Outline

    json_t *manifest;
    GHashTable *nodes_by_kind;
} Package;

// Reads a bundle's directory (or its definition.json), a HubPackage file or a program's manifest.
// It blocks, so call it off the loop. Errors name the file and the field.
Package *package_read(const char *path, Error **error);
// From a stored `archive`. Fails if the bytes do not match `digest`.
Package *package_load(GBytes *archive, const char *digest, Error **error);

Package *package_ref(const Package *package);
void package_unref(Package *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Package, package_unref)

// NULL where there is none.
const BundleNode *package_node(const Package *package, const char *kind);
// The kinds that it provides, as a new list.
GStrv package_kinds(const Package *package);
// Whether `kind` is in the namespace that is this package's own.
bool package_owns_kind(const Package *package, const char *kind);
