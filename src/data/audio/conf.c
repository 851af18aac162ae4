/* Settings from Kaldi's conf files, and from text of that form. */
#include <stdlib.h>
#include <string.h>

#include "data/audio/settings.h"
#include "data/formats/text.h"

tutti_status tt_audio_set_option(tt_audio_settings *settings, char *option) {
    if (strncmp(option, "--", 2) != 0)
        return TT_FAIL(TUTTI_ERR_USAGE, "expected an option as --name=value, not '%.80s'", option);
    char *equals = strchr(option, '=');
    if (equals) *equals = '\0';
    return tt_audio_set(settings, tt_trim(option + 2), equals ? tt_trim(equals + 1) : "true");
}

static tutti_status take_line(tt_line *line, void *settings) {
    line->text[strcspn(line->text, "#\r")] = '\0';
    char *option = tt_trim(line->text);
    return *option ? tt_audio_set_option(settings, option) : TUTTI_OK;
}

tutti_status tt_audio_read_conf(tt_audio_settings *settings, const char *path) {
    if (strcasestr(tt_base_name(path), "mfcc"))
        TT_TRY(tt_audio_set(settings, "feature-type", "mfcc"));
    return tt_each_line((tutti_path){path}, take_line, settings);
}

tutti_status tt_audio_parse(const char *text, tt_audio_settings *settings) {
    *settings = tt_audio_defaults();
    char *copy = strdup(text ? text : "");
    if (!copy) return TT_NO_MEMORY();
    tutti_status status = TUTTI_OK;
    for (char *rest = copy; rest && status == TUTTI_OK;)
        status = take_line(&(tt_line){strsep(&rest, "\n")}, settings);
    free(copy);
    return status;
}
