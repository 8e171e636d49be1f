#include "tui/actions/arguments.h"

#include "base/text.h"
#include "tui/actions/groups.h"

typedef struct {
    size_t least, most;
} Arity;

static const Pair short_options[] = {{"-h", "--help"}, {"-y", "--yes"}, {"-n", "--dry-run"}};

static GStrv split_operands(const Action *action) {
    return g_strsplit(action->operands ? action->operands : "", " ", -1);
}

static Arity arity_of(const Action *action) {
    g_auto(GStrv) operands = split_operands(action);
    Arity arity = {0, 0};
    for (char **operand = operands; *operand; operand++) {
        arity.least += **operand != '[';
        arity.most = strstr(*operand, "...") ? SIZE_MAX : arity.most + 1;
    }
    return arity;
}

char *action_placeholder(const Action *action, size_t index) {
    g_auto(GStrv) operands = split_operands(action);
    if (index >= arity_of(action).most)
        return NULL;
    const char *operand = operands[MIN(index, g_strv_length(operands) - 1)];
    operand += *operand == '[';
    return g_strndup(operand, strcspn(operand, ".]"));
}

static GPtrArray *words_new(void) {
    return g_ptr_array_new_null_terminated(1, g_free, true);
}

static Arguments *arguments_new(void) {
    Arguments *arguments = g_new0(Arguments, 1);
    arguments->operands = words_new();
    arguments->options =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    return arguments;
}

void arguments_free(Arguments *arguments) {
    g_ptr_array_unref(arguments->operands);
    g_hash_table_unref(arguments->options);
    g_free(arguments);
}

Strings arguments_values(const Arguments *arguments, const char *option) {
    static const char *const none[] = {NULL};
    const GPtrArray *values = g_hash_table_lookup(arguments->options, option);
    return values ? (Strings){(const char *const *)values->pdata, values->len} : (Strings){none, 0};
}

const char *arguments_option(const Arguments *arguments, const char *option) {
    return arguments_values(arguments, option).items[0];
}

static const char *spell_out(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(short_options); i++)
        if (g_str_equal(word, short_options[i].name))
            return short_options[i].value;
    return word;
}

// "-" and negative numbers are operands.
static bool looks_like_option(const char *word) {
    return word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]);
}

static const Option *find_option(const Action *action, const char *word, Error **error) {
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = words_new();
    const Option *lists[] = {action ? action->options : NULL, global_options};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const Option *option = lists[i]; option && option->name; option++) {
            g_ptr_array_add(names, g_strconcat("--", option->name, NULL));
            if (g_str_equal(typed, names->pdata[names->len - 1]))
                return option;
        }
    g_autofree char *hint = text_hint(typed, (const char *const *)names->pdata);
    error_set(error, ERROR_INPUT, "unknown option '%s'%s", typed, hint);
    return NULL;
}

static bool add_value(Arguments *arguments, const Option *option, const char *value,
                      Error **error) {
    const char *earlier = arguments_option(arguments, option->name);
    if (earlier && !option->repeats && !g_str_equal(earlier, value))
        return error_set(error, ERROR_INPUT, "--%s is given twice", option->name);
    if (!earlier)
        g_hash_table_insert(arguments->options, (void *)option->name, words_new());
    g_ptr_array_add(g_hash_table_lookup(arguments->options, option->name), g_strdup(value));
    return true;
}

static bool take_option(Arguments *arguments, const char *word, Error **error) {
    const Option *option = find_option(arguments->action, word, error);
    if (!option)
        return false;
    const char *equals = strchr(word, '=');
    if (equals && !option->value)
        return error_set(error, ERROR_INPUT, "--%s takes no value", option->name);
    if (equals || !option->value)
        return add_value(arguments, option, equals ? equals + 1 : "", error);
    arguments->awaiting = option;
    return true;
}

// `exec NAME` hands on everything after its operand. `engine start`, having none to mark the place,
// hands on what is not ours.
static bool is_handed_on(const Arguments *arguments, const char *word) {
    const Action *action = arguments->action;
    if (!action || !(action->traits & ACTION_PASS_REST))
        return false;
    size_t fixed = arity_of(action).least;
    if (fixed == 0)
        return !find_option(action, spell_out(word), NULL) && !g_str_equal(word, "--");
    return arguments->operands->len >= fixed + g_str_equal(word, "--");
}

static const Action *action_named(const char *word, Error **error) {
    return action_find((const char *[]){word, NULL}, error);
}

// The first of two words waits in `unplaced`, since options may stand between them.
static bool take_command_word(Arguments *arguments, const char *word, Error **error) {
    const char *first = g_steal_pointer(&arguments->unplaced);
    g_autoptr(GPtrArray) family = actions_under(word);
    bool needs_second = !first && family->len > 0 && action_word_count(family->pdata[0]) == 2;
    if (first)
        arguments->action = action_find((const char *[]){first, word, NULL}, error);
    else if (!needs_second)
        arguments->action = action_named(word, error);
    if (!arguments->action)
        arguments->unplaced = word;
    return arguments->action || needs_second;
}

static bool take_words(Arguments *arguments, const char *const *words, Error **error) {
    bool options_ended = false, taken = true;
    for (; *words && taken; words++) {
        const char *word = *words;
        if (arguments->awaiting)
            taken = add_value(arguments, g_steal_pointer(&arguments->awaiting), word, error);
        else if (!arguments->action && g_str_equal(word, "--version"))
            arguments->action = action_named("version", NULL);
        else if (!options_ended && looks_like_option(word) && !is_handed_on(arguments, word))
            taken = (options_ended = g_str_equal(word, "--")) ||
                    take_option(arguments, spell_out(word), error);
        else if (arguments->action)
            g_ptr_array_add(arguments->operands, g_strdup(word));
        else
            taken = take_command_word(arguments, word, error);
    }
    return taken;
}

static void turn_into_help(Arguments *arguments) {
    const Action *help = action_named("help", NULL);
    const char *topic = arguments->action ? arguments->action->name : arguments->unplaced;
    if (topic && !(arguments->action == help && arguments->operands->len > 0)) {
        g_ptr_array_set_size(arguments->operands, 0);
        g_auto(GStrv) words = g_strsplit(topic, " ", -1);
        for (char **word = words; *word; word++)
            g_ptr_array_add(arguments->operands, g_strdup(*word));
    }
    arguments->action = help;
}

// What is missing or too much, as a new string, or NULL.
static char *find_fault(const Arguments *arguments) {
    const Action *action = arguments->action;
    Arity arity = arity_of(action);
    size_t given = arguments->operands->len;
    g_autofree char *missing = given < arity.least ? action_placeholder(action, given) : NULL;
    if (missing)
        return g_strdup_printf("%s is missing", missing);
    if (given > arity.most)
        return g_strdup_printf("too many words after '%s'", action->name);
    for (const Option *option = action->options; option && option->name; option++)
        if (option->required && !arguments_option(arguments, option->name))
            return g_strdup_printf("--%s is missing", option->name);
    return NULL;
}

static bool check_complete(const Arguments *arguments, Error **error) {
    const Option *option = arguments->awaiting;
    if (option)
        return error_set(error, ERROR_INPUT, "--%s needs a value: %s", option->name, option->value);
    if (!arguments->action && arguments->unplaced)
        return action_named(arguments->unplaced, error) != NULL; // it fails, naming the choices
    g_autofree char *fault = arguments->action ? find_fault(arguments) : NULL;
    if (!fault)
        return true;
    g_autofree char *usage = action_usage(arguments->action);
    return error_set(error, ERROR_INPUT, "%s; usage: %s", fault, usage);
}

// JSON cannot carry other bytes, so the engine would act on something that was not typed.
static bool check_encoding(const Arguments *arguments, const char *const *words, Error **error) {
    if (arguments->action && arguments->action->traits & ACTION_PASS_REST)
        return true;
    for (; *words; words++)
        if (!g_utf8_validate(*words, -1, NULL))
            return error_set(error, ERROR_INPUT, "'%s' is not valid UTF-8", *words);
    return true;
}

Arguments *arguments_parse(const char *const *words, Error **error) {
    g_autoptr(Arguments) arguments = arguments_new();
    if (!take_words(arguments, words, error))
        return NULL;
    if (arguments_option(arguments, "help"))
        turn_into_help(arguments);
    if (!check_complete(arguments, error) || !check_encoding(arguments, words, error))
        return NULL;
    return g_steal_pointer(&arguments);
}

Arguments *arguments_parse_partial(const char *const *words) {
    Arguments *arguments = arguments_new();
    take_words(arguments, words, NULL);
    return arguments;
}

char *expand_home(const char *word) {
    return g_str_has_prefix(word, "~/") ? g_strconcat(g_get_home_dir(), word + 1, NULL)
                                        : g_strdup(word);
}
