/* deviceId and excludedDevices, which each command may have for itself. */
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "cntk/language/block.h"
#include "cntk/language/setting.h"
#include "cntk/plan/plan.h"

static const char *device_name(tt_document *document, const tt_setting *setting) {
    static const char *const words[] = {"auto", "cpu", "gpu"};
    const char *text = tt_setting_text(setting, NULL);
    if (!text) return NULL;
    for (size_t i = 0; i < TT_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) return words[i];
    double number = 0;
    if (!tt_parse_real(text, &number))
        tt_setting_reject(setting, "expected auto, cpu, gpu, -1 or a GPU's number");
    int id = (int)tt_setting_integer(setting, -1, INT_MAX, -1);
    return id < 0 ? "cpu" : tt_document_format(document, "%d", id);
}

void tt_cntk_plan_device(tt_block *block, const tt_cntk_plan *plan, tt_cntk_command *command) {
    const tt_setting *id = tt_block_get(block, "deviceId");
    tt_setting_list list = tt_setting_array(tt_block_get(block, "excludedDevices"));
    int *excluded = TT_DOCUMENT_NEW(block->document, int, list.count + 1);
    if (!excluded) return;
    for (size_t i = 0; i < list.count; i++)
        excluded[i] = (int)tt_setting_integer(&list.items[i], INT_MIN, INT_MAX, -1);
    command->device = (tutti_device_options){device_name(block->document, id),
                                             plan->model.precision, excluded, list.count};
    if (id)
        command->device_origin =
            tt_document_format(block->document, "%s: %s = %s", id->origin, id->key, id->text);
}

static bool ask_alike(const tutti_device_options *a, const tutti_device_options *b) {
    return strcmp(a->name ? a->name : "auto", b->name ? b->name : "auto") == 0 &&
           a->n_excluded == b->n_excluded &&
           memcmp(a->excluded, b->excluded, a->n_excluded * sizeof *a->excluded) == 0;
}

tutti_status tt_cntk_choose_devices(tt_cntk_plan *plan, tutti_job *job) {
    for (tt_cntk_command *c = plan->commands; c < plan->commands + plan->n_commands; c++) {
        c->model = plan->model;
        if (c > plan->commands && ask_alike(&c->device, &c[-1].device))
            c->model.device = c[-1].model.device;
        else
            TT_TRY(tt_error_at(c->device_origin,
                               tutti_device_choose(job, &c->device, &c->model.device)));
    }
    return TUTTI_OK;
}
