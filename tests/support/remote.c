#include "tests/support/remote.h"

#include <string.h>

#include "base/file.h"
#include "base/socket.h"

int free_port(void) {
    int port = 0;
    g_auto(Descriptor) fd = socket_listen_loopback(&port, NULL);
    assert_true(fd >= 0);
    return port;
}

void remote_engine_launch(const RemoteEngine *remote) {
    test_engine_launch(remote->engine, "--listen 127.0.0.1:%d", remote->port);
    // The socket answers a moment before the TLS listener is bound.
    assert_int_equal(api_get(remote->engine, "/v1/version")->status, 200);
}

int remote_engine_setup(void **state) {
    RemoteEngine *remote = *state = g_new(RemoteEngine, 1);
    *remote = (RemoteEngine){.engine = test_engine_new(), .port = free_port()};
    remote->url = g_strdup_printf("https://127.0.0.1:%d", remote->port);
    remote_engine_launch(remote);
    return 0;
}

int remote_engine_teardown(void **state) {
    g_autofree RemoteEngine *remote = *state;
    g_free(remote->url);
    test_engine_free(remote->engine);
    return 0;
}

Process *pairing_start(const RemoteEngine *remote, TestEngine *console, const char *name,
                       char **code) {
    static const char label[] = "Pairing code: ";
    Process *pairing = cordon_start(console, "pair %s --name %s --yes", remote->url, name);
    wait_until(strstr(process_read(pairing), "approves") || *pairing->err);
    assert_string_equal(pairing->err, "");
    const char *start = strstr(pairing->out, label) + strlen(label);
    *code = g_strndup(start, strcspn(start, "\n"));
    return pairing;
}

TestEngine *paired_console(const RemoteEngine *remote, const char *role) {
    TestEngine *console = test_engine_new();
    g_autofree char *code = NULL;
    g_autoptr(Process) pairing = pairing_start(remote, console, role, &code);
    assert_exit(cordon(remote->engine, "peer approve %s %s --yes", code, role), 0);
    assert_exit(process_wait(pairing), 0);
    return console;
}

Process *curl_as(const RemoteEngine *remote, const TestEngine *console, const char *method,
                 const char *path) {
    g_autofree char *url = g_strconcat(remote->url, path, NULL);
    g_autofree char *identity =
        console ? g_build_filename(console->home, "console-identity.pem", NULL) : NULL;
    return process_start((const char *const[]){"curl", "-qskN", "--noproxy", "*", "-w",
                                               "%{http_code}", "-X", method, url,
                                               identity ? "--cert" : NULL, identity, NULL},
                         NULL);
}
