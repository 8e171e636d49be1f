#include "engine/gate/hello.h"

#include <glib.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

// The extension holds a list of one: the list's length, the type, the name's length, the name.
enum { TYPE_AT = 2, LENGTH_AT = 3, NAME_AT = 5, LONGEST_NAME = 255 };

struct Hello {
    SSL *ssl; // a server that gets as far as reading the ClientHello
    HelloState state;
    char *name;
};

static HelloState read_name(Hello *hello, const unsigned char *list, size_t size) {
    if (size <= NAME_AT || size - NAME_AT > LONGEST_NAME ||
        list[TYPE_AT] != TLSEXT_NAMETYPE_host_name ||
        (size_t)(list[LENGTH_AT] << 8 | list[LENGTH_AT + 1]) != size - NAME_AT)
        return HELLO_MALFORMED;
    for (size_t i = NAME_AT; i < size; i++)
        if (!g_ascii_isgraph(list[i]))
            return HELLO_MALFORMED;
    hello->name = g_strndup((const char *)list + NAME_AT, size - NAME_AT);
    return HELLO_NAMED;
}

static int on_client_hello(SSL *ssl, int *alert G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
    Hello *hello = SSL_get_app_data(ssl);
    const unsigned char *list;
    size_t size;
    hello->state = SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &list, &size)
                       ? read_name(hello, list, size)
                       : HELLO_UNNAMED;
    return SSL_CLIENT_HELLO_RETRY;
}

static SSL *new_listener(Hello *hello) {
    static SSL_CTX *context;
    if (!context) {
        context = SSL_CTX_new(TLS_server_method());
        SSL_CTX_set_client_hello_cb(context, on_client_hello, NULL);
    }
    SSL *ssl = SSL_new(context);
    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_null()));
    SSL_set_app_data(ssl, hello);
    return ssl;
}

Hello *hello_new(void) {
    return g_new0(Hello, 1);
}

void hello_free(Hello *hello) {
    SSL_free(hello->ssl);
    g_free(hello->name);
    g_free(hello);
}

HelloState hello_read(Hello *hello, const char *bytes, size_t size) {
    // Any kind of record counts as TLS: a server may skip an alert that comes before the hello.
    if (!hello->ssl &&
        (bytes[0] < SSL3_RT_CHANGE_CIPHER_SPEC || bytes[0] > SSL3_RT_APPLICATION_DATA))
        return HELLO_UNNAMED;
    if (!hello->ssl)
        hello->ssl = new_listener(hello);
    BIO_write(SSL_get_rbio(hello->ssl), bytes, (int)size);
    ERR_clear_error();
    int reason = SSL_get_error(hello->ssl, SSL_accept(hello->ssl));
    ERR_clear_error();
    if (hello->state == HELLO_INCOMPLETE && reason != SSL_ERROR_WANT_READ)
        hello->state = HELLO_MALFORMED;
    return hello->state;
}

const char *hello_name(const Hello *hello) {
    return hello->name;
}
