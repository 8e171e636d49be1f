#include "tui/prompt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "base/file.h"

enum { HISTORY_LINES = 500, READLINE_ABORT = KEYCODE_CTRL('G') };

static struct {
    char *history_path;
    PromptCompleter *complete;
    void *data;
    PromptState state;
    char *accepted;
    GStrv matches;
    GPtrArray *candidates; // during one completion
    const char *unread;    // during one key press
} prompt;

// What readline is sent for keys that are not characters.
static const struct {
    Key key;
    const char *sequence;
    rl_command_func_t *command;
} EDITING_KEYS[] = {
    {KEYCODE_UP, "\033[A", rl_get_previous_history},
    {KEYCODE_DOWN, "\033[B", rl_get_next_history},
    {KEYCODE_RIGHT, "\033[C", rl_forward_char},
    {KEYCODE_LEFT, "\033[D", rl_backward_char},
    {KEYCODE_HOME, "\033[H", rl_beg_of_line},
    {KEYCODE_END, "\033[F", rl_end_of_line},
    {KEYCODE_DELETE, "\033[3~", rl_delete},
    {KEYCODE_ALT | KEYCODE_RIGHT, "\033[1;5C", rl_forward_word},
    {KEYCODE_ALT | KEYCODE_LEFT, "\033[1;5D", rl_backward_word},
};

static const char *const SETTINGS[][2] = {
    {"editing-mode", "emacs"},         // Esc cancels the prompt, so vi mode cannot work
    {"enable-bracketed-paste", "off"}, // pastes are decoded before they get here
    {"show-all-if-ambiguous", "on"},
    {"revert-all-at-newline", "on"},
    {"bell-style", "none"},
    {"convert-meta", "off"},
    {"input-meta", "on"},
};

static int has_unread(void) {
    return prompt.unread && *prompt.unread;
}

// A command that insists on more input than one key supplies is aborted, not waited for.
static int read_byte(FILE *stream G_GNUC_UNUSED) {
    return has_unread() ? (unsigned char)*prompt.unread++ : READLINE_ABORT;
}

static void skip_redisplay(void) {
}

static void keep_matches(char **matches, int count G_GNUC_UNUSED, int longest G_GNUC_UNUSED) {
    g_strfreev(prompt.matches);
    prompt.matches = g_strdupv(matches + 1); // the first is their common prefix
}

static char *escape(const char *word) {
    GString *escaped = g_string_new(NULL);
    for (; *word; word++)
        g_string_append_printf(escaped, "%s%c", strchr(" \\'\"#", *word) ? "\\" : "", *word);
    return g_string_free(escaped, FALSE);
}

static int is_escaped(char *line, int index) {
    int start = index;
    while (start > 0 && line[start - 1] == '\\')
        start--;
    return (index - start) % 2;
}

static char *next_candidate(const char *word, int state G_GNUC_UNUSED) {
    while (prompt.candidates->len > 0) {
        g_autofree char *candidate = g_ptr_array_steal_index_fast(prompt.candidates, 0);
        g_autofree char *escaped = escape(candidate);
        if (g_str_has_prefix(escaped, word))
            return strdup(escaped);
    }
    return NULL;
}

static char **complete_word(const char *word, int start, int end G_GNUC_UNUSED) {
    rl_attempted_completion_over = 1;
    if (!prompt.complete)
        return NULL;
    g_autofree char *before = g_strndup(rl_line_buffer, (size_t)start);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *unquoted = g_shell_unquote(word, NULL);
    prompt.complete(prompt.data, before, unquoted ? unquoted : word, candidates);
    prompt.candidates = candidates;
    char **matches = rl_completion_matches(word, next_candidate);
    prompt.candidates = NULL;
    // A folder is the start of a word, not a whole one.
    rl_completion_suppress_append = matches && g_str_has_suffix(matches[0], "/");
    return matches;
}

static void line_finished(char *line) {
    prompt.state = line ? PROMPT_ACCEPTED : PROMPT_CANCELLED;
    prompt.accepted = g_strdup(line);
    free(line);
    rl_callback_handler_remove();
}

// curses keeps the terminal, its signals and its size; readline only edits the line.
static void set_up_readline(void) {
    rl_readline_name = "cordon";
    rl_outstream = fopen("/dev/null", "we");
    rl_catch_signals = 0;
    rl_catch_sigwinch = 0;
    rl_change_environment = 0;
    rl_prep_term_function = NULL;
    rl_deprep_term_function = NULL;
    rl_getc_function = read_byte;
    rl_input_available_hook = has_unread;
    rl_redisplay_function = skip_redisplay;
    rl_attempted_completion_function = complete_word;
    rl_completion_display_matches_hook = keep_matches;
    rl_completer_word_break_characters = " ";
    rl_completer_quote_characters = ""; // makes readline notice backslashes
    rl_char_is_quoted_p = is_escaped;
    rl_initialize();
    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++)
        rl_variable_bind(SETTINGS[i][0], SETTINGS[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(EDITING_KEYS); i++)
        rl_bind_keyseq_if_unbound(EDITING_KEYS[i].sequence, EDITING_KEYS[i].command);
    rl_unbind_key(KEYCODE_CTRL('L'));
    rl_unbind_function_in_map(rl_vi_editing_mode, emacs_meta_keymap); // Alt-Enter
    stifle_history(HISTORY_LINES);
}

// Reading the file afresh picks up what other consoles have added.
static void load_history(void) {
    clear_history();
    if (prompt.history_path)
        read_history(prompt.history_path);
    using_history();
}

void prompt_open(const PromptOptions *options) {
    if (rl_getc_function != read_byte)
        set_up_readline();
    prompt.history_path = g_strdup(options->history_path);
    prompt.complete = options->complete;
    prompt.data = options->data;
    prompt.state = PROMPT_EDITING;
    load_history();
    rl_callback_handler_install(options->label, line_finished);
    if (options->initial)
        prompt_paste(options->initial);
}

static void send_bytes(const char *bytes) {
    prompt.unread = bytes;
    while (prompt.state == PROMPT_EDITING && (has_unread() || RL_ISSTATE(RL_STATE_INPUTPENDING)))
        rl_callback_read_char();
    prompt.unread = NULL;
}

static bool is_searching(void) {
    return RL_ISSTATE(RL_STATE_ISEARCH | RL_STATE_NSEARCH);
}

// The abort ends a search or a half-typed key sequence. Accepting the line and dropping it then
// lets readline undo any edits to history entries in its own way.
static void abandon_line(void) {
    send_bytes((const char[]){READLINE_ABORT, KEYCODE_ENTER, '\0'});
    rl_callback_handler_remove();
    g_clear_pointer(&prompt.accepted, g_free);
    prompt.state = PROMPT_CANCELLED;
}

void prompt_close(void) {
    if (prompt.state == PROMPT_EDITING)
        abandon_line();
    clear_history();
    g_clear_pointer(&prompt.history_path, g_free);
    g_clear_pointer(&prompt.accepted, g_free);
    g_clear_pointer(&prompt.matches, g_strfreev);
}

static void send_key(Key key) {
    for (size_t i = 0; i < G_N_ELEMENTS(EDITING_KEYS); i++) {
        if (EDITING_KEYS[i].key == key) {
            send_bytes(EDITING_KEYS[i].sequence);
            return;
        }
    }
    Key character = key & ~(Key)KEYCODE_ALT;
    if (character >= KEYCODE_UP)
        return;
    g_autoptr(GString) bytes = g_string_new(key & KEYCODE_ALT ? "\033" : "");
    send_bytes(g_string_append_unichar(bytes, character)->str);
}

PromptState prompt_press(Key key) {
    g_clear_pointer(&prompt.matches, g_strfreev);
    bool erases_label = key == KEYCODE_BACKSPACE && rl_end == 0 && !is_searching();
    if (key == KEYCODE_ESC || key == KEYCODE_CTRL('C') || erases_label)
        abandon_line();
    else
        send_key(key);
    return prompt.state;
}

void prompt_paste(const char *text) {
    g_autofree char *line = g_strdelimit(g_strdup(text), "\r\n\t", ' ');
    rl_insert_text(line);
}

void prompt_remember(void) {
    if (!prompt.history_path || !prompt.accepted || !*prompt.accepted)
        return;
    load_history();
    g_autoptr(GString) lines = g_string_new(NULL);
    for (HIST_ENTRY **entry = history_list(); entry && *entry; entry++)
        if (strcmp((*entry)->line, prompt.accepted) != 0)
            g_string_append_printf(lines, "%s\n", (*entry)->line);
    g_string_append_printf(lines, "%s\n", prompt.accepted);
    // History is a convenience: a read-only home must not get in the way of the command.
    file_write_private(prompt.history_path, lines->str, lines->len, NULL);
}

const char *prompt_label(void) {
    return rl_display_prompt;
}

const char *prompt_text(void) {
    return prompt.accepted ? prompt.accepted : rl_line_buffer;
}

size_t prompt_cursor(void) {
    return (size_t)rl_point;
}

char *const *prompt_matches(void) {
    return prompt.matches;
}
