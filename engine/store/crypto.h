// The ledger's SHA-256 hashes and Ed25519 signatures.
#pragma once

#include <stdint.h>

#include "base/identity.h"

typedef struct {
    uint8_t bytes[32];
} Hash;

typedef struct {
    uint8_t bytes[32];
} PublicKey;

typedef struct {
    uint8_t bytes[64];
} Signature;

bool hash_equal(const Hash *left, const Hash *right);

// Reusable: finishing one hash starts the next.
typedef struct Hasher Hasher;

Hasher *hasher_new(void);
void hasher_free(Hasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hasher, hasher_free)

void hasher_add(Hasher *hasher, const void *data, size_t size);
// Eight bytes, big-endian.
void hasher_add_number(Hasher *hasher, int64_t number);
// With its NUL, which keeps neighbours apart. NULL counts as "".
void hasher_add_text(Hasher *hasher, const char *text);
Hash hasher_finish(Hasher *hasher);

typedef struct {
    char text[2 * sizeof(Signature) + 1];
} HexText;

// Of a hash, key or signature.
HexText hex_format(const void *bytes, size_t size);
// False unless `text` is exactly that many bytes.
bool hex_parse(const char *text, void *bytes, size_t size);
#define HEX(value) (hex_format((value).bytes, sizeof(value).bytes).text)

PublicKey signer_key(const Identity *signer);
Signature signer_sign(const Identity *signer, const Hash *hash);
bool signature_holds(const Signature *signature, const PublicKey *key, const Hash *hash);
