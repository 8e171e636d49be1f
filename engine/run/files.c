#include "engine/run/files.h"

#include <string.h>

#include "engine/policy/dispatch.h"
#include "engine/run/home.h"
#include "engine/run/limit.h"

typedef struct {
    FileRequest request;
    Place place;
    char *project_root; // set where `place` is a bundle's own folder
    Home *home;         // set where the job changes that folder
    SandboxKey limit_key;
    int64_t limit, size;
    FileDone *done;
    void *data;

    Error *error;
    json_t *entry;
    GBytes *content;
} FileJob;

static void file_job_free(void *data) {
    FileJob *job = data;
    g_free(job->place.root);
    g_free(job->place.path);
    g_free(job->project_root);
    g_bytes_unref(job->request.content);
    g_bytes_unref(job->content);
    error_free(job->error);
    json_decref(job->entry);
    g_free(job);
}

// A bundle that asks for one of the project's files is refused, not told that there is none, so
// that the operator sees what it needs.
static void refuse_if_the_projects(FileJob *job) {
    Place theirs = {job->project_root, job->place.path};
    g_autoptr(json_t) entry = beneath_describe(&theirs, NULL);
    if (!entry)
        return;
    g_clear_pointer(&job->error, error_free);
    error_set(&job->error, ERROR_REFUSED, "path '%s' is the project's, and is not granted",
              job->place.path);
}

static bool write_file(FileJob *job) {
    const FileRequest *request = &job->request;
    if (job->home)
        return quota_write(&job->home->quota, &job->place, request->content, request->on_conflict,
                           &job->error);
    return beneath_write(&job->place, request->content, request->on_conflict, &job->error);
}

static void work(void *data) {
    FileJob *job = data;
    const FileRequest *request = &job->request;
    switch (request->verb) {
    case FILE_READ:
    case FILE_FETCH:
        job->content = beneath_read(&job->place, job->limit, &job->size, &job->error);
        if (job->content)
            job->entry = beneath_describe(&job->place, &job->error);
        if (job->entry && request->attach)
            request->attach(job->entry, job->content);
        break;
    case FILE_WRITE:
        if (write_file(job))
            job->entry = beneath_describe(&job->place, &job->error);
        break;
    case FILE_LIST:
        job->entry = beneath_list(&job->place, &job->error);
        break;
    case FILE_DELETE:
        if (job->home)
            quota_delete(&job->home->quota, &job->place, request->recursive, &job->error);
        else
            beneath_delete(&job->place, request->recursive, &job->error);
        break;
    }
    if (job->project_root && *job->place.path && job->error && job->error->kind == ERROR_NOT_FOUND)
        refuse_if_the_projects(job);
}

static void report(Task *task, const FileJob *job, const Error *error) {
    job->done(task, &(FileResult){error, job->place.path, job->entry, job->content}, job->data);
}

static void report_refusal(Task *task, const FileJob *job, Refusal *refusal) {
    g_autoptr(Error) error = run_record(task->run, refusal);
    report(task, job, error);
}

static void on_worked(Task *task, void *data) {
    const FileJob *job = data;
    Caller caller = task_caller(task);
    ErrorKind kind = job->error ? job->error->kind : ERROR_FAILED;
    if (kind == ERROR_TOO_LARGE && job->request.verb == FILE_READ)
        limit_breach(task, job->limit_key, job->limit, job->size);
    else if (kind == ERROR_TOO_LARGE)
        report_refusal(task, job,
                       dispatch_refuse(run_policy(task->run), &caller, REFUSAL_SANDBOX,
                                       sandbox_option(job->limit_key)->name,
                                       "%s path '%s' has %" G_GINT64_FORMAT
                                       " bytes, and maxOutputBytes is %" G_GINT64_FORMAT,
                                       caller.kind, job->place.path, job->size, job->limit));
    else if (kind == ERROR_REFUSED)
        report_refusal(task, job,
                       dispatch_refuse(run_policy(task->run), &caller, REFUSAL_PATH,
                                       job->place.path, "%s %s", caller.kind, job->error->message));
    else
        report(task, job, job->error);
}

char *files_of_project(const Run *run) {
    return g_build_filename(run->folder, "files", NULL);
}

static void choose_root(const Task *task, FileJob *job) {
    const Chain *chain = task->scope->chain;
    g_autofree char *files = files_of_project(task->run);
    job->place.follow = !chain;
    if (!chain && job->request.verb == FILE_FETCH) {
        const char *inner = sandbox_text(task_sandbox(task), SANDBOX_LOCAL_FETCH_ROOT);
        job->place.root = g_build_filename(files, inner, NULL);
    } else if (dispatch_granted(run_policy(task->run), chain, RULE_PATH, job->place.path)) {
        job->place.root = g_steal_pointer(&files);
    } else {
        job->place.root = home_folder(task->run->folder, task->scope->home);
        job->project_root = g_steal_pointer(&files);
        if (job->request.verb == FILE_WRITE || job->request.verb == FILE_DELETE)
            job->home = home_at(task->run->runner->homes, job->place.root);
    }
}

void files_start(Task *task, const FileRequest *request, FileDone *done, void *data) {
    static const TaskJob steps = {work, on_worked, file_job_free};
    FileJob *job = g_new(FileJob, 1);
    *job = (FileJob){*request, .done = done, .data = data};
    job->request.content = request->content ? g_bytes_ref(request->content) : NULL;
    job->limit_key = request->verb == FILE_FETCH ? SANDBOX_MAX_OUTPUT_BYTES : SANDBOX_BODY_BYTES;
    job->limit = sandbox_number(task_sandbox(task), job->limit_key);
    job->place.path = beneath_normalize(request->path, &job->error);

    Caller caller = task_caller(task);
    Refusal *refusal = dispatch_check_use(run_policy(task->run), &caller, CAPABILITY_FILESYSTEM);
    if (refusal) {
        report_refusal(task, job, refusal);
    } else if (job->error) {
        on_worked(task, job);
    } else {
        choose_root(task, job);
        task_offload(task, job->home ? &job->home->changes : NULL, &steps, job);
        return;
    }
    file_job_free(job);
}

bool files_succeeded(Task *task, const FileResult *result) {
    const Error *error = result->error;
    if (!error)
        return true;
    if (error->kind == ERROR_REFUSED)
        return task_fail(task, error_copy(error));
    const char *cause = error->kind == ERROR_NOT_FOUND  ? "NOT_FOUND"
                        : error->kind == ERROR_CONFLICT ? "CONFLICT"
                        : error->kind == ERROR_LIMIT    ? "FULL"
                                                        : "FILE";
    return task_fault(task, cause, "%s", error->message);
}

GBytes *files_decode(Task *task, const json_t *text, bool base64) {
    static const char alphabet[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/=\r\n";
    if (!base64 && json_is_string(text))
        return g_bytes_new(json_string_value(text), json_string_length(text));
    if (!base64) {
        char *formatted = json_format(text);
        return g_bytes_new_take(formatted, strlen(formatted));
    }
    // GLib skips what it cannot decode, and drops a last group that lacks its padding.
    const char *encoded = json_text(text);
    if (!encoded || encoded[strspn(encoded, alphabet)]) {
        task_fault(task, "CONFIG", "the file's content is not base64");
        return NULL;
    }
    g_autofree char *padded = g_strconcat(encoded, "==", NULL);
    size_t size;
    guchar *bytes = g_base64_decode(padded, &size);
    return g_bytes_new_take(bytes, size);
}
