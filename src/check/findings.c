#include "check/findings.h"

/* Without memory to remember it, a remark is at worst repeated. */
static bool is_new(tt_findings *findings, const char *message) {
    if (tt_table_find(&findings->said, message) != TT_ABSENT) return false;
    const char *copy = tt_arena_string(&findings->arena, message);
    uint32_t earlier = TT_ABSENT;
    return !copy || tt_table_add(&findings->said, copy, 0, &earlier) != TUTTI_OK ||
           earlier == TT_ABSENT;
}

static void say(tt_findings *findings, tt_remark kind, const char *message) {
    findings->n_heard += kind == TT_REMARK_PROBLEM;
    if (!is_new(findings, message)) return;
    findings->n_problems += kind == TT_REMARK_PROBLEM;
    findings->request->remark(kind, message, findings->request->user);
}

static void hear(tt_findings *findings, const tutti_event *event, tt_remark of_warnings) {
    if (event->kind == TUTTI_EVENT_NOTE) say(findings, TT_REMARK_NOTE, event->message);
    if (event->kind == TUTTI_EVENT_WARNING) say(findings, of_warnings, event->message);
}

static void hear_warning(const tutti_event *event, void *findings) {
    hear(findings, event, TT_REMARK_WARNING);
}

static void hear_problem(const tutti_event *event, void *findings) {
    hear(findings, event, TT_REMARK_PROBLEM);
}

tt_notifier tt_findings_warnings(tt_findings *findings) {
    return (tt_notifier){hear_warning, findings};
}

tt_notifier tt_findings_problems(tt_findings *findings) {
    return (tt_notifier){hear_problem, findings};
}

tutti_status tt_findings_absorb(tt_findings *findings, tutti_status status) {
    if (status != TUTTI_ERR_USAGE && status != TUTTI_ERR_UNSUPPORTED && status != TUTTI_ERR_DATA)
        return status;
    say(findings, TT_REMARK_PROBLEM, tt_error_message());
    return TUTTI_OK;
}

void tt_findings_free(tt_findings *findings) {
    tt_table_free(&findings->said);
    tt_arena_free(&findings->arena);
}
