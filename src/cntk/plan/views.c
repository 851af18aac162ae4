/* The actions that show a model: dumpNodes and plot. */
#include <string.h>
#include <strings.h>

#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"
#include "data/io/command.h"

static tutti_path path_or_beside(tt_block *block, const char *key, tutti_path model,
                                 const char *ending) {
    tutti_path given = tt_setting_path(tt_block_get(block, key));
    if (given.path || !model.path) return given;
    return (tutti_path){tt_document_format(block->document, "%s.%s", model.path, ending),
                        model.origin};
}

static tt_setting *unless_empty(tt_setting *setting) {
    return setting && *setting->text ? setting : NULL;
}

void tt_cntk_plan_dump(tt_block *block, tt_cntk_command *command) {
    static const char all[] = "__AllNodes__";
    tt_cntk_dump *dump = &command->dump;
    const tt_setting *name = unless_empty(tt_block_get(block, "nodeName"));
    const char *ending = tt_document_format(block->document, "%s.txt", tt_setting_text(name, all));
    dump->name = name && strcasecmp(name->text, all) != 0 ? name : NULL;
    dump->regex = unless_empty(tt_block_get(block, "nodeNameRegex"));
    dump->file = path_or_beside(block, "outputFile", command->model_path, ending);
    dump->values = tt_setting_bool(tt_block_get(block, "printValues"), true);
    const tt_setting *metadata = tt_block_get(block, "printMetadata");
    dump->metadata = tt_setting_bool(metadata, true);
    if (!dump->values && !dump->metadata)
        tt_setting_reject(metadata, "printValues is false too, so there is nothing to dump");
}

/* As one word of the shell's, whatever it holds. */
static void append_word(tt_text *text, const char *path) {
    tt_text_format(text, "'%s", *path == '-' ? "./" : "");
    for (; *path; path++)
        tt_text_append(text, *path == '\'' ? "'\\''" : path, *path == '\'' ? 4 : 1);
    tt_text_format(text, "'");
}

/* The length of a mark at `at`, with any quotes that stand just around it; or 0. */
static size_t mark_length(const char *at, const char *mark) {
    size_t quote = *at == '"' || *at == '\'', length = strlen(mark);
    if (strncmp(at + quote, mark, length) != 0) return 0;
    return !quote ? length : at[1 + length] == *at ? length + 2 : 0;
}

static const char *fill_in(tt_document *document, const char *command, const tt_cntk_plot *plot) {
    tt_text text = {0};
    while (*command) {
        size_t in = mark_length(command, "<IN>"), out = mark_length(command, "<OUT>");
        if (in || out)
            append_word(&text, in ? plot->dot.path : plot->picture.path);
        else
            tt_text_append(&text, command, 1);
        command += tt_max(1, in + out);
    }
    const char *kept = tt_text_keep(&text, &document->arena);
    tt_document_check(document, NULL, kept ? TUTTI_OK : TT_NO_MEMORY());
    return kept;
}

void tt_cntk_plan_plot(tt_block *block, tt_cntk_command *command) {
    tt_document *document = block->document;
    tt_cntk_plot *plot = &command->plot;
    const tt_setting *render = unless_empty(tt_block_get(block, "renderCmd"));
    if (render && strstr(render->text, "<OUT>")) tt_block_require(block, "outputFile");
    plot->dot = path_or_beside(block, "outputDotFile", command->model_path, "dot");
    plot->picture = path_or_beside(block, "outputFile", command->model_path, "svg");
    if (tt_document_failed(document)) return;
    const char *ending = strrchr(plot->picture.path, '.');
    if (strcmp(plot->dot.path, plot->picture.path) == 0)
        tt_document_fail(document, TUTTI_ERR_USAGE, plot->picture.origin,
                         "outputFile and outputDotFile are both %s", plot->dot.path);
    if (!render && (!ending || strcasecmp(ending, ".svg") != 0))
        tt_setting_reject(tt_block_get(block, "outputFile"),
                          "tutti draws SVG; end the name in .svg, or give a renderCmd");
    if (!render) return;
    if (tt_command_permit(render->text, document->allow_commands) != TUTTI_OK)
        tt_document_fail(document, TUTTI_ERR_USAGE, render->origin,
                         "renderCmd: %s. Without that key, tutti draws an SVG by itself",
                         tt_error_message());
    plot->render = (tutti_path){fill_in(document, render->text, plot), render->origin};
}
