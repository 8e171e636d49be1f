// A list of changes on its way to one preview.
#pragma once

#include "base/error.h"
#include "client/model.h"

typedef struct Changes Changes;

Changes *changes_new(void);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

// Both copy. A change takes the place of an earlier one that differs only in how long it lasts, or
// that is about the same sandbox key.
void changes_add(Changes *changes, const Change *change);
void changes_add_all(Changes *changes, const Changes *others);

// The change whose place `like` would take, or NULL. `index` may be NULL.
const Change *changes_find(const Changes *changes, const Change *like, size_t *index);

size_t changes_count(const Changes *changes);
// Valid until the list is next altered.
const Change *changes_get(const Changes *changes, size_t index);
void changes_remove(Changes *changes, size_t index);

// The command that makes this change, quoted for a shell: "grant crm host a.test --for 1h". It
// holds no secret and no document, so for those changes it only describes.
char *change_command(const Change *change);
