#include "init/init.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "data/keys.h"
#include "init/draft.h"
#include "init/paths.h"
#include "init/template.h"

static const tt_recipe recipes[] = {
    {"hybrid", TT_RECIPE_HYBRID, tt_hybrid_cntk, .needs_alignments = true},
    {"lstmp", TT_RECIPE_LSTMP, tt_lstmp_cntk, .needs_alignments = true},
    {"ctc", TT_RECIPE_CTC, tt_ctc_cntk},
    {"classifier", TT_RECIPE_CLASSIFIER, tt_classifier_cntk},
    {"seq2seq", TT_RECIPE_SEQ2SEQ, tt_seq2seq_cntk},
};

static tutti_status choose_recipe(tt_draft *draft) {
    const tt_init_request *request = draft->request;
    for (size_t i = 0; i < TT_COUNT(recipes); i++)
        if (strcasecmp(request->recipe, recipes[i].name) == 0) draft->recipe = &recipes[i];
    const tt_recipe *recipe = draft->recipe;
    if (!recipe)
        return TT_FAIL(TUTTI_ERR_USAGE,
                       "there is no recipe '%s'; take hybrid, lstmp, ctc, classifier or seq2seq",
                       request->recipe);
    if (request->state_list && !recipe->needs_alignments)
        return TT_FAIL(TUTTI_ERR_USAGE, "--states is for the recipes hybrid and lstmp");
    if (request->token_unit && recipe->kind != TT_RECIPE_CTC && recipe->kind != TT_RECIPE_SEQ2SEQ)
        return TT_FAIL(TUTTI_ERR_USAGE, "--tokens is for the recipes ctc and seq2seq");
    return TUTTI_OK;
}

static tutti_status check_free(const tt_draft *draft, const char *path) {
    struct stat info;
    if (lstat(path, &info) != 0) return TUTTI_OK;
    if (tt_is_folder(path) || tt_is_stream(path))
        return TT_FAIL(TUTTI_ERR_USAGE, "%s is no plain file; choose another name with -o", path);
    if (draft->request->overwrites) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_USAGE, "%s exists; choose another name with -o, or add --force", path);
}

static tutti_status check_output(const tt_draft *draft, const char *path) {
    bool is_input = !draft->names && draft->class_list && tt_is_same_file(path, draft->class_list);
    for (const tt_data_set *set = draft->sets; set < draft->sets + TT_DATA_SETS; set++)
        is_input =
            is_input || tt_is_same_file(path, set->features) || tt_is_same_file(path, set->labels);
    if (!is_input) return check_free(draft, path);
    return TT_FAIL(TUTTI_ERR_USAGE, "%s is a part of the data; choose another name with -o", path);
}

/* digits.cntk has its list in digits.tokens, and trains digits-run/model.tutti. */
static tutti_status name_outputs(tt_draft *draft) {
    const char *given = draft->request->config, *config = NULL;
    if (!*tt_base_name(given) || strcmp(given, "-") == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "-o needs the name of a file, such as speech.cntk");
    TT_TRY(check_output(draft, given));
    TT_TRY(tt_config_path(draft->arena, given, &config));
    draft->stem = tt_arena_substring(draft->arena, config, tt_key_length(config));
    if (draft->stem)
        draft->model = tt_arena_format(draft->arena, "%s-run/model.tutti", draft->stem);
    return draft->model ? TUTTI_OK : TT_NO_MEMORY();
}

/* The reader takes it under its temporary name, so that it appears only with the config. */
static tutti_status begin_class_list(const tt_draft *draft, tt_output *list) {
    if (strcmp(tt_base_name(draft->class_list), tt_base_name(draft->request->config)) == 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "the list of %s is to be %s; give the config another name",
                       tt_draft_unit(draft), draft->class_list);
    TT_TRY(check_output(draft, draft->class_list));
    TT_TRY(tt_output_open(list, draft->class_list));
    for (size_t i = 0; i < draft->n_classes; i++)
        fprintf(list->stream, "%s\n", draft->names[i]);
    if (fflush(list->stream) == 0) return TUTTI_OK;
    return TT_FAIL(TUTTI_ERR_SYSTEM, "cannot write %s: %m", draft->class_list);
}

static tutti_status begin_config(const tt_draft *draft, tt_output *config) {
    tt_text text = {0};
    tutti_status status = tt_draft_format(draft, &text);
    if (status == TUTTI_OK) status = tt_output_open(config, draft->request->config);
    if (status == TUTTI_OK) tt_output_write(config, text.bytes, text.length);
    tt_text_free(&text);
    return status;
}

static tutti_status begin_files(tt_draft *draft, tt_output *list, tt_output *config) {
    TT_TRY(choose_recipe(draft));
    TT_TRY(tt_draft_locate(draft));
    TT_TRY(name_outputs(draft));
    TT_TRY(tt_draft_probe_features(draft));
    TT_TRY(tt_draft_list_classes(draft));
    if (draft->names) TT_TRY(begin_class_list(draft, list));
    TT_TRY(tt_draft_measure(draft, draft->names ? list->temporary : draft->class_list));
    TT_TRY(tt_draft_choose_sizes(draft));
    return begin_config(draft, config);
}

static bool has_own_references(const tt_data_set *set) {
    size_t length = strlen(set->features);
    return strncmp(set->labels, set->features, length) == 0 &&
           (!set->labels[length] || strcmp(set->labels + length, "/text") == 0);
}

static tt_init_result describe_result(const tt_draft *draft) {
    const tt_data_set *valid = &draft->sets[TT_VALID];
    return (tt_init_result){.model = draft->model,
                            .valid = valid->features,
                            .references = has_own_references(valid) ? NULL : valid->labels,
                            .writes_scores = draft->recipe->needs_alignments};
}

tutti_status tt_init(const tt_init_request *request, tt_arena *arena, tt_init_result *result) {
    tt_draft draft = {request, arena};
    tt_output list = {0}, config = {0};
    tutti_status status = begin_files(&draft, &list, &config);
    TT_TRY(tt_output_finish(&config, tt_output_finish(&list, status)));
    tt_draft_explain(&draft);
    *result = describe_result(&draft);
    return TUTTI_OK;
}
