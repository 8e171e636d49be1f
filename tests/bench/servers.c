#include "tests/bench/servers.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/remote.h"

static bool listens(int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    g_auto(Descriptor) fd = socket(AF_INET, SOCK_STREAM, 0);
    return connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

static Server server_new(void) {
    Server server = {.port = free_port(), .folder = scratch_folder()};
    // Started by root, squid and nginx change to another user.
    assert_int_equal(chmod(server.folder, 0777), 0);
    return server;
}

// The command is a shell's, and runs in the server's folder with its settings in `conf`.
static void launch(Server *server, int core, const char *settings, const char *command) {
    g_free(write_file(server->folder, "conf", settings));
    g_autofree char *script = g_strconcat("cd \"$0\" && exec ", command, NULL);
    use_core(core);
    server->process =
        process_start((const char *const[]){"sh", "-c", script, server->folder, NULL}, NULL);
    use_core(-1);
    wait_until(listens(server->port));
}

Server nginx_start(void) {
    Server server = server_new();
    g_autofree char *filler = g_strnfill(120, 'x');
    g_autofree char *settings = g_strdup_printf(
        "daemon off; master_process off; pid pid; events { worker_connections 4096; }\n"
        "http { access_log off; keepalive_requests 100000000; default_type application/json;\n"
        "  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;\n"
        "  scgi_temp_path t; server { listen 127.0.0.1:%d backlog=4096;\n"
        "    location = /gigabyte { root .; ssi on; ssi_types *; }\n"
        "    location / { return 200 '{\"a\":\"%s\"}'; } } }\n",
        server.port, filler);
    // The ssi filter hides the length, so the reply cannot be refused from its header alone.
    g_autofree char *gigabyte = write_file(server.folder, "gigabyte", "");
    assert_int_equal(truncate(gigabyte, 1 << 30), 0);
    launch(&server, 1, settings, "nginx -p . -e stderr -c conf");
    return server;
}

char *host_list(int count, const char *quote, const char *separator) {
    GString *list = g_string_new(NULL);
    for (int i = 1; i < count; i++)
        g_string_append_printf(list, "%sapi.service%d.test%s%s", quote, i, quote, separator);
    g_string_append_printf(list, "%s" ALLOWED_HOST "%s", quote, quote);
    return g_string_free(list, FALSE);
}

static void write_lists(const Server *server, int count) {
    g_autofree char *allowed = host_list(count, "", "\n");
    g_autofree char *lines = g_strconcat(allowed, "\n", NULL);
    g_free(write_file(server->folder, "allowed", lines));
    g_autoptr(GString) hosts = g_string_new("127.0.0.1 localhost " ALLOWED_HOST "\n");
    for (int i = 0; i < SPARE_HOSTS; i++)
        g_string_append_printf(hosts, "127.0.0.1 new%d.test\n", i);
    g_free(write_file(server->folder, "hosts", hosts->str));
}

Server squid_start(const Server *origin, int count) {
    Server server = server_new();
    write_lists(&server, count);
    g_autofree char *settings = g_strdup_printf(
        "http_port 127.0.0.1:%d\nacl listed dstdomain -n \"%s/allowed\"\nacl origin port %d\n"
        "http_access allow listed origin\nhttp_access deny all\nhosts_file %s/hosts\n"
        "dns_nameservers 127.0.0.1\nudp_incoming_address 127.0.0.1\npinger_enable off\n"
        "cache deny all\naccess_log daemon:%s/access squid\ncache_log %s/log\npid_filename none\n"
        "visible_hostname bench.test\nshutdown_lifetime 0 seconds\n",
        server.port, server.folder, origin->port, server.folder, server.folder, server.folder);
    launch(&server, 0, settings, "squid -N -n cordonbench -f \"$0/conf\"");
    return server;
}

Server tinyproxy_start(const Server *origin, int count) {
    Server server = server_new();
    write_lists(&server, count);
    g_autofree char *settings = g_strdup_printf(
        "Listen 127.0.0.1\nPort %d\nFilter \"%s/allowed\"\nFilterType fnmatch\n"
        "FilterDefaultDeny Yes\nConnectPort %d\nLogLevel Critical\nMaxClients 256\n",
        server.port, server.folder, origin->port);
    // It reads names from /etc/hosts alone. It logs nothing here, which is its best case.
    launch(&server, 0, settings,
           "unshare --map-root-user --mount sh -c "
           "'mount --bind hosts /etc/hosts && exec tinyproxy -d -c conf'");
    return server;
}

void server_stop(Server *server) {
    kill(server->process->pid, SIGTERM);
    process_free(process_wait(server->process));
}

TestEngine *engine_for(const Server *origin) {
    g_autoptr(GString) flags = g_string_new("--allow-private-net");
    g_string_append_printf(flags, " --resolve " ALLOWED_HOST "=127.0.0.1:%d", origin->port);
    for (int i = 0; i < SPARE_HOSTS; i++)
        g_string_append_printf(flags, " --resolve new%d.test=127.0.0.1:%d", i, origin->port);
    TestEngine *engine = test_engine_new();
    test_engine_launch(engine, "%s", flags->str);
    return engine;
}

void program_install(TestEngine *engine, const Server *origin, const char *name,
                     const char *command, int hosts) {
    g_autofree char *list = host_list(hosts, "`", ",");
    g_autoptr(json_t) manifest =
        json_make("{`apiVersion`:`cordon/v1`,`kind`:`Program`,`metadata`:{`name`:`%s`,"
                  "`version`:`1.0.0`},`spec`:{`command`:%s,`hosts`:[%s]}}",
                  name, command, list);
    g_autofree char *text = json_format(manifest);
    g_autofree char *path = write_file(scratch_folder(), "program.json", text);
    api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", path);
    grant_origin(engine, name, origin);
}

void grant_origin(TestEngine *engine, const char *bundle, const Server *origin) {
    api_change(engine, "default",
               "{`op`:`grant`,`bundle`:`%s`,`kind`:`private`,`value`:`127.0.0.1:%d`}", bundle,
               origin->port);
}

void load_install(TestEngine *engine, const Server *origin, int hosts) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *command = g_strdup_printf("[`%s`,`load`]", self);
    program_install(engine, origin, "load", command, hosts);
}

Process *flood_start(TestEngine *engine, int64_t ms) {
    Process *flood =
        cordon_start(engine, "exec load refused flood.test 80 %" G_GINT64_FORMAT " 20000", ms);
    wait_until(*process_read(flood));
    return flood;
}
