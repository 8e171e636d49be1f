#include "base/identity.h"

#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"

// 100 bits: someone in the middle chooses part of both connections, and so needs only a collision.
enum { CODE_GROUPS = 5, CODE_GROUP_LENGTH = 4, LARGEST_IDENTITY = 64 << 10 };

static void add_host_names(X509 *certificate, const char *hosts) {
    g_autoptr(GString) names = g_string_new(hosts);
    g_string_replace(names, ",", ",DNS:", 0);
    g_string_prepend(names, "DNS:");
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, names->str);
    X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
}

Identity *identity_generate(const char *hosts) {
    Identity *identity = g_new(Identity, 1);
    *identity = (Identity){EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"), X509_new()};
    X509 *certificate = identity->certificate;
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"cordon", -1, -1,
                               0);
    X509_set_issuer_name(certificate, name);
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
    // Trust ends by revoking, never by a date: RFC 5280 gives this one for "no end".
    ASN1_TIME_set(X509_getm_notBefore(certificate), 0);
    ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z");
    add_host_names(certificate, hosts);
    if (!X509_set_pubkey(certificate, identity->key) ||
        !X509_sign(certificate, identity->key, NULL))
        g_error("OpenSSL cannot make an Ed25519 certificate");
    return identity;
}

static char *pem_of(const X509 *certificate, const EVP_PKEY *key) {
    BIO *memory = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(memory, certificate);
    if (key)
        PEM_write_bio_PrivateKey(memory, key, NULL, NULL, 0, NULL, NULL);
    char *data = NULL;
    long size = BIO_get_mem_data(memory, &data);
    char *text = g_strndup(data, size);
    BIO_free(memory);
    return text;
}

static bool create_if_missing(const char *path, Error **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (!folder_make_private(folder, error))
        return false;
    // Two commands that start at once must not each pair with a key of their own.
    g_auto(Descriptor) lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    if (access(path, F_OK) == 0)
        return true;
    g_autoptr(Identity) identity = identity_generate("cordon");
    g_autofree char *pem = pem_of(identity->certificate, identity->key);
    return file_write_private(path, pem, strlen(pem), error);
}

Identity *identity_open(const char *path, Error **error) {
    g_autofree char *pem =
        create_if_missing(path, error) ? file_read_text(path, LARGEST_IDENTITY, error) : NULL;
    if (!pem)
        return NULL;
    g_autoptr(Identity) identity = g_new(Identity, 1);
    BIO *memory = BIO_new_mem_buf(pem, -1);
    identity->certificate = PEM_read_bio_X509(memory, NULL, NULL, NULL);
    identity->key = PEM_read_bio_PrivateKey(memory, NULL, NULL, NULL);
    BIO_free(memory);
    if (identity->certificate && identity->key)
        return g_steal_pointer(&identity);
    error_set(error, ERROR_INPUT,
              "%s: not a certificate followed by its key; restore it, or remove it and pair again",
              path);
    return NULL;
}

void identity_free(Identity *identity) {
    EVP_PKEY_free(identity->key);
    X509_free(identity->certificate);
    g_free(identity);
}

char *identity_certificate_pem(const Identity *identity) {
    return pem_of(identity->certificate, NULL);
}

char *identity_fingerprint(const X509 *certificate) {
    unsigned char *key = NULL, digest[SHA256_DIGEST_LENGTH];
    int size = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &key);
    SHA256(key, MAX(size, 0), digest);
    OPENSSL_free(key);
    return g_base64_encode(digest, sizeof digest);
}

char *identity_pairing_code(SSL *connection) {
    static const char label[] = "EXPERIMENTAL cordon pairing 1";
    static const char alphabet[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    g_autofree char *own = identity_fingerprint(SSL_get_certificate(connection));
    g_autofree char *other = identity_fingerprint(SSL_get0_peer_certificate(connection));
    g_autofree char *keys =
        SSL_is_server(connection) ? g_strconcat(own, other, NULL) : g_strconcat(other, own, NULL);
    unsigned char secret[CODE_GROUPS * CODE_GROUP_LENGTH];
    if (SSL_export_keying_material(connection, secret, sizeof secret, label, strlen(label),
                                   (const unsigned char *)keys, strlen(keys), 1) != 1)
        return NULL;
    GString *code = g_string_new(NULL);
    for (size_t i = 0; i < sizeof secret; i++) {
        if (i > 0 && i % CODE_GROUP_LENGTH == 0)
            g_string_append_c(code, '-');
        g_string_append_c(code, alphabet[secret[i] % 32]);
    }
    return g_string_free(code, FALSE);
}
