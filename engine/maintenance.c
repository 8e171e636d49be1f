#include "engine/maintenance.h"

#include <stdio.h>
#include <string.h>

#include "engine/instance.h"
#include "engine/store/offline.h"
#include "engine/store/store.h"

enum { LARGEST_HEAD = 16 << 20 };

bool maintenance_is_wanted(char *const *argv) {
    return g_strcmp0(argv[1], "--restore") == 0 || g_strcmp0(argv[1], "--verify-export") == 0;
}

static bool restore(const char *backup, Error **error) {
    g_autofree char *folder = store_default_folder();
    return instance_claim(error) == CLAIM_WON && store_restore(folder, backup, error);
}

static bool verify_export(const char *path, const char *head_path, Error **error) {
    g_autoptr(json_t) head = head_path ? json_parse_file(head_path, LARGEST_HEAD, error) : NULL;
    g_autoptr(json_t) report = head || !head_path ? export_verify(path, head, error) : NULL;
    if (!report)
        return false;
    g_autofree char *text = json_format(report);
    puts(text);
    return json_is_true(json_object_get(report, "ok")) ||
           error_set(error, ERROR_FAILED, "%s does not verify", path);
}

bool maintenance_run(char *const *argv, Error **error) {
    guint count = g_strv_length((GStrv)argv);
    bool restoring = strcmp(argv[1], "--restore") == 0;
    if (count == 3)
        return restoring ? restore(argv[2], error) : verify_export(argv[2], NULL, error);
    if (count == 5 && !restoring && strcmp(argv[3], "--head") == 0)
        return verify_export(argv[2], argv[4], error);
    return error_set(error, ERROR_INPUT, "%s takes one file; see cordond --help", argv[1]);
}
