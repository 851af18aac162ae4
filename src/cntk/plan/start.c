/* Starting from another model. */
#include <string.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"

static const char *const *patterns_of(tt_setting_list list, size_t *count) {
    if (!list.count) return NULL;
    const char **texts = TT_DOCUMENT_NEW(list.items[0].document, const char *, list.count);
    for (*count = 0; texts && *count < list.count; ++*count)
        texts[*count] = list.items[*count].text;
    return texts;
}

static const char *trimmed(tt_document *document, const char *begin, const char *end) {
    begin += strspn(begin, " \t");
    while (end > begin && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return tt_document_substring(document, begin, (size_t)(end - begin));
}

static void plan_renaming(tt_setting *setting, tutti_load_options *options) {
    tt_setting_list list = tt_setting_array(setting);
    if (!list.count) return;
    tt_document *document = setting->document;
    tutti_renaming *all = TT_DOCUMENT_NEW(document, tutti_renaming, list.count);
    options->rename = all;
    for (size_t i = 0; all && i < list.count; i++) {
        const char *text = list.items[i].text, *arrow = strstr(text, "->");
        if (!arrow)
            tt_setting_reject(&list.items[i], "expected \"NAME IN THE FILE -> NAME HERE\"");
        else
            all[options->n_rename++] = (tutti_renaming){
                trimmed(document, text, arrow), trimmed(document, arrow + 2, strchr(text, '\0'))};
    }
}

void tt_cntk_plan_start(tt_block *block, tt_cntk_training *train) {
    tt_cntk_start *start = &train->start;
    start->frozen = tt_setting_array(tt_block_get(block, "freezeLayers"));
    train->trainer.freeze = patterns_of(start->frozen, &train->trainer.n_freeze);
    if (train->original.path) return;

    start->file = tt_setting_path(tt_block_get(block, "startFrom"));
    tt_setting *lists[] = {tt_block_get(block, "loadLayers"), tt_block_get(block, "replaceLayers"),
                           tt_block_get(block, "renameLayers")};
    for (size_t i = 0; i < TT_COUNT(lists); i++)
        if (!start->file.path && tt_setting_array(lists[i]).count)
            tt_setting_reject(lists[i], "this needs startFrom, the file to take the layers from");
    start->loaded = tt_setting_array(lists[0]);
    start->replaced = tt_setting_array(lists[1]);
    start->options.load = patterns_of(start->loaded, &start->options.n_load);
    start->options.replace = patterns_of(start->replaced, &start->options.n_replace);
    plan_renaming(lists[2], &start->options);
}
