// An Ed25519 key with a certificate that it signs itself: how an engine and a console know each
// other.
#pragma once

#include <openssl/ssl.h>

#include "base/error.h"

typedef struct {
    EVP_PKEY *key;
    X509 *certificate;
} Identity;

// `hosts` are the comma-separated names in the certificate. Pairing pins the key and ignores them.
Identity *identity_generate(const char *hosts);
// Reads the file, or makes it, for its owner alone, where there is none.
Identity *identity_open(const char *path, Error **error);
void identity_free(Identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Identity, identity_free)

char *identity_certificate_pem(const Identity *identity);

// The SHA-256 of the certificate's public key, in base64, as curl's --pinnedpubkey takes it.
char *identity_fingerprint(const X509 *certificate);

// What both ends of a TLS 1.3 connection show when pairing. It covers both keys and the connection
// itself, so someone in the middle cannot make the two ends agree.
char *identity_pairing_code(SSL *connection);
