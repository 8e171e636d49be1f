// How two policies of a project differ. Previews, records and stored rows all come from this, so
// what is shown is what is done.
#pragma once

#include "engine/policy/policy.h"

// It borrows from both policies.
typedef struct {
    Table table; // TABLE_BUNDLES takes in tampered ones, and TABLE_SETTINGS the bundles' rules
    Slot slot;   // outside TABLE_SETTINGS, only its name is set
    const void *before, *after; // the table's values; NULL where there is none
} Difference;

// An array of Difference, in order of table, bundle and name. It passes over what the two share.
GArray *diff_policies(const Policy *before, const Policy *after);

// A slot with what it holds, as the store and the undo list keep it.
json_t *slot_to_json(const Slot *slot, const Setting *setting);
// The slot borrows from `json`; `*setting`, which may be NULL, is the caller's.
bool slot_from_json(json_t *json, Slot *slot, Setting **setting);
