#include "engine/store/crypto.h"

#include <openssl/evp.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

struct Hasher {
    EVP_MD_CTX *context;
};

// These calls fail only for want of memory or of an algorithm, and the ledger cannot do without.
static void require(bool succeeded) {
    if (!succeeded)
        g_error("OpenSSL cannot provide SHA-256 or Ed25519");
}

bool hash_equal(const Hash *left, const Hash *right) {
    return memcmp(left->bytes, right->bytes, sizeof left->bytes) == 0;
}

Hasher *hasher_new(void) {
    Hasher *hasher = g_new(Hasher, 1);
    hasher->context = EVP_MD_CTX_new();
    // Fetched, because EVP_sha256() would be looked up again for every hash.
    EVP_MD *sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    require(hasher->context && EVP_DigestInit_ex2(hasher->context, sha256, NULL));
    EVP_MD_free(sha256);
    return hasher;
}

void hasher_free(Hasher *hasher) {
    if (hasher)
        EVP_MD_CTX_free(hasher->context);
    g_free(hasher);
}

void hasher_add(Hasher *hasher, const void *data, size_t size) {
    require(EVP_DigestUpdate(hasher->context, data, size));
}

void hasher_add_number(Hasher *hasher, int64_t number) {
    uint64_t big_endian = GUINT64_TO_BE((uint64_t)number);
    hasher_add(hasher, &big_endian, sizeof big_endian);
}

void hasher_add_text(Hasher *hasher, const char *text) {
    hasher_add(hasher, text ? text : "", text ? strlen(text) + 1 : 1);
}

Hash hasher_finish(Hasher *hasher) {
    Hash hash;
    require(EVP_DigestFinal_ex(hasher->context, hash.bytes, NULL) &&
            EVP_DigestInit_ex2(hasher->context, NULL, NULL));
    return hash;
}

HexText hex_format(const void *bytes, size_t size) {
    HexText hex = {0};
    OPENSSL_buf2hexstr_ex(hex.text, sizeof hex.text, NULL, bytes, size, '\0');
    for (char *digit = hex.text; *digit; digit++)
        *digit = g_ascii_tolower(*digit);
    return hex;
}

bool hex_parse(const char *text, void *bytes, size_t size) {
    return text && strlen(text) == 2 * size && strspn(text, "0123456789abcdefABCDEF") == 2 * size &&
           OPENSSL_hexstr2buf_ex(bytes, size, NULL, text, '\0');
}

PublicKey signer_key(const Identity *signer) {
    PublicKey key;
    size_t size = sizeof key.bytes;
    require(EVP_PKEY_get_raw_public_key(signer->key, key.bytes, &size));
    return key;
}

Signature signer_sign(const Identity *signer, const Hash *hash) {
    Signature signature = {0};
    size_t size = sizeof signature.bytes;
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    require(context && EVP_DigestSignInit(context, NULL, NULL, NULL, signer->key) &&
            EVP_DigestSign(context, signature.bytes, &size, hash->bytes, sizeof hash->bytes));
    return signature;
}

bool signature_holds(const Signature *signature, const PublicKey *key, const Hash *hash) {
    g_autoptr(EVP_PKEY) public =
        EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, key->bytes, sizeof key->bytes);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    return public && EVP_DigestVerifyInit(context, NULL, NULL, NULL, public) == 1 &&
           EVP_DigestVerify(context, signature->bytes, sizeof signature->bytes, hash->bytes,
                            sizeof hash->bytes) == 1;
}
