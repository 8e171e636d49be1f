#include "engine/gate/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/file.h"
#include "engine/gate/jail.h"

#define NAMESPACES "namespaces"
#define BUBBLEWRAP "bubblewrap"

enum { OUTPUT_BYTES = 64 << 10, SECCOMP_API_KILL_PROCESS = 3 };

// Settings that stop an ordinary user from making namespaces. CORDOND stands for its path.
static const struct {
    const char *path, *blocking_value, *remedy;
} blockers[] = {
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
     "AppArmor keeps user namespaces from programs that have no profile. Give cordond one, then "
     "restart the engine: echo 'abi <abi/4.0>, profile cordond \"CORDOND\" flags=(unconfined) { userns, }' | "
     "sudo tee /etc/apparmor.d/cordond && sudo apparmor_parser -r /etc/apparmor.d/cordond"},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0",
     "sudo sysctl -w kernel.unprivileged_userns_clone=1, and keep it in /etc/sysctl.d"},
    {"/proc/sys/user/max_user_namespaces", "0",
     "sudo sysctl -w user.max_user_namespaces=15000, and keep it in /etc/sysctl.d"},
    {"/proc/sys/user/max_net_namespaces", "0",
     "sudo sysctl -w user.max_net_namespaces=15000, and keep it in /etc/sysctl.d"},
};

static char *namespace_remedy(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(blockers); i++) {
        g_autofree char *value = file_read_text(blockers[i].path, OUTPUT_BYTES, NULL);
        if (!value || !g_str_equal(g_strstrip(value), blockers[i].blocking_value))
            continue;
        g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
        GString *remedy = g_string_new(blockers[i].remedy);
        g_string_replace(remedy, "CORDOND", self ? self : "/usr/bin/cordond", 1);
        return g_string_free(remedy, false);
    }
    return g_strdup("Something around the engine forbids user namespaces. In Docker, run with "
                    "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                    "--security-opt systempaths=unconfined; in a systemd unit, leave "
                    "RestrictNamespaces and RestrictAddressFamilies unset");
}

// `problem` is NULL where all is well.
static void add_finding(json_t *findings, const char *name, const char *purpose,
                        const char *problem, const char *remedy) {
    json_array_append_new(findings, json_pack("{ss sb so so}", "name", name, "ok", !problem,
                                              "detail", json_of_text(problem ? problem : purpose),
                                              "remedy", json_of_text(problem ? remedy : NULL)));
}

static void inspect_calls(json_t *findings) {
    add_finding(findings, "seccomp", "scripts and programs run under a system call filter",
                seccomp_api_get() >= SECCOMP_API_KILL_PROCESS ? NULL
                                                              : "seccomp filters cannot be used",
                "Use Linux 5.9 or later, built with CONFIG_SECCOMP_FILTER");
    struct open_how how = {.flags = O_PATH | O_CLOEXEC};
    g_auto(Descriptor) root = (int)syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof how);
    add_finding(findings, "openat2", "files open only beneath their root",
                root >= 0 ? NULL : g_strerror(errno),
                "Use Linux 5.9 or later; in a container, let its seccomp profile allow openat2");
}

typedef struct {
    bool began;
    Error *namespaces, *bubblewrap;
} Trial;

static void explain_failure(int output, Error **error) {
    g_autoptr(GBytes) said = lseek(output, 0, SEEK_SET) == 0
                                 ? file_read_descriptor(output, BUBBLEWRAP, OUTPUT_BYTES, NULL)
                                 : NULL;
    g_autofree char *text = g_strdup(said && g_bytes_get_size(said) ? g_bytes_get_data(said, NULL)
                                                                    : "it failed without a word");
    error_set(error, ERROR_FAILED, "%s", g_strchomp(text));
}

static Trial try_sandbox(void) {
    Trial trial = {0};
    g_autoptr(Plan) plan = plan_new("/");
    plan_add(plan->argv, (const char *[]){"true", NULL});
    g_auto(Descriptor) output = descriptor_of_bytes("", 0);
    Jail jail;
    trial.began = jail_start(&jail, plan, (int[]){output, output, output}, &trial.bubblewrap);
    if (!trial.began)
        return trial;
    int sockets[NETWORK_SOCKET_COUNT], status = -1;
    bool networked = jail_take_sockets(&jail, sockets, &trial.namespaces);
    descriptors_close(sockets, NETWORK_SOCKET_COUNT);
    TEMP_FAILURE_RETRY(waitpid(jail.pid, &status, 0));
    jail_clear(&jail);
    if (networked && status != 0)
        explain_failure(output, &trial.bubblewrap);
    return trial;
}

json_t *kernel_inspect(void) {
    json_t *findings = json_array();
    inspect_calls(findings);
    Trial trial = try_sandbox();
    g_autoptr(Error) namespaces = trial.namespaces, bubblewrap = trial.bubblewrap;
    g_autofree char *remedy = namespaces ? namespace_remedy() : NULL;
    // Whichever stopped the trial first leaves the other untried, and so unreported.
    if (trial.began)
        add_finding(findings, NAMESPACES,
                    "a program gets a network of its own, which leads only to the gate",
                    namespaces ? namespaces->message : NULL, remedy);
    if (!namespaces)
        add_finding(
            findings, BUBBLEWRAP, "a program sees only the system's folders and its own paths",
            bubblewrap ? bubblewrap->message : NULL,
            "Install bubblewrap 0.8 or later: sudo apt install bubblewrap. If it cannot mount "
            "/proc in Docker, run with --security-opt systempaths=unconfined");
    return findings;
}

static bool is_ok(const json_t *finding) {
    return json_is_true(json_object_get(finding, "ok"));
}

GStrv kernel_missing_layers(const json_t *findings) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!is_ok(json_array_get(findings, i)))
            g_strv_builder_add(names, json_member_text(json_array_get(findings, i), "name"));
    return g_strv_builder_end(names);
}

bool kernel_can_confine(const json_t *findings, Error **error) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *name = json_member_text(finding, "name");
        if (!is_ok(finding) && (g_str_equal(name, NAMESPACES) || g_str_equal(name, BUBBLEWRAP)))
            return error_set(
                error, ERROR_REFUSED,
                "this machine cannot confine a program: %s; `cordon doctor` gives the remedy",
                json_member_text(finding, "detail"));
    }
    return true;
}
