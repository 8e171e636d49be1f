// Hands a stored credential to a node. Each function that returns false has failed the task.
#pragma once

#include "engine/run/task.h"

// Fills the placeholders of the scope that the task has entered, from the credentials that its
// config names.
bool credentials_bind(Task *task, const BundleNode *node);

// For an HTTP node's `credential_id`: adds the headers that the credential stands for.
bool credentials_add_headers(Task *task, const char *id, json_t *headers);

// The credential that the task's config names for `type`; NULL where it names none of that kind.
const Credential *credentials_named(const Task *task, const CredentialType *type);
// A plain field or a secret, for the engine's own eyes; NULL where there is neither.
const char *credentials_value(const Credential *credential, const char *field);
// Whether `key` is where the node's config names a credential.
bool credentials_key(const BundleNode *node, const char *key);
