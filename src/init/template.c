#include "init/template.h"

#include <string.h>

static const tt_template_value *find_value(const tt_template_value *values, const char *name,
                                           size_t length) {
    for (; values->name; values++)
        if (strlen(values->name) == length && strncmp(values->name, name, length) == 0)
            return values;
    return NULL;
}

static tutti_status fill_line(const char *at, const char *end, const tt_template_value *values,
                              tt_text *result) {
    tt_text line = {0};
    tutti_status status = TUTTI_OK;
    const char *mark = NULL;
    while ((mark = memchr(at, '@', (size_t)(end - at)))) {
        size_t length = strcspn(mark + 1, "@\n");
        const tt_template_value *value = find_value(values, mark + 1, length);
        if (!value)
            status = TT_FAIL(TUTTI_ERR_USAGE, "a recipe names the unknown value %.*s", (int)length,
                             mark + 1);
        else if (value->is_template)
            status = tt_template_fill(value->text, values, result);
        if (!value || value->is_template || !value->text) break;
        tt_text_format(&line, "%.*s%s", (int)(mark - at), at, value->text);
        at = mark + length + 2;
    }
    if (!mark) {
        tt_text_format(result, "%s%.*s\n", tt_text_string(&line), (int)(end - at), at);
        status = tt_text_status(&line);
    }
    tt_text_free(&line);
    return status;
}

tutti_status tt_template_fill(const char *text, const tt_template_value *values, tt_text *result) {
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        TT_TRY(fill_line(text, end, values, result));
    return tt_text_status(result);
}
