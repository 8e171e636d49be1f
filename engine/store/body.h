// A refusal as it is stored, hashed and sent. Its body is all but seq, time, revision and run,
// which is the part that repeats.
#pragma once

#include "base/json.h"
#include "engine/policy/refusal.h"
#include "engine/store/crypto.h"
#include "engine/store/packed.h"

void body_pack(GString *out, const Refusal *refusal);

// The body that stands for all of a bundle's refusals of one code, past its distinct ones.
void body_pack_overflow(GString *out, const Refusal *refusal);
bool body_is_overflow(const Refusal *refusal);

// `refusal` borrows from the lists beside it, and from the bytes: never free or move it.
typedef struct {
    Refusal refusal;
    PackedList chain;
    PackedList refused_by;
} Body;

bool body_unpack(Body *body, Packed packed);

Hash body_digest(Hasher *hasher, Packed packed);
// The refusal's hash in its bundle's chain. Its body counts through `digest` alone.
Hash body_link(Hasher *hasher, const Hash *previous, const Refusal *refusal, const Hash *digest);

// The members of the API's Refusal, without the braces around them.
void body_append_members(GString *out, const Refusal *refusal);
// The reverse. `body` borrows from `object`.
bool body_read_members(Body *body, const json_t *object);
