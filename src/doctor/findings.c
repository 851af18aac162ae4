#include "doctor/findings.h"

#include <stdarg.h>
#include <string.h>

#define FORMAT_INTO(text, size, format)                                                            \
    do {                                                                                           \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        vsnprintf(text, size, format, values);                                                     \
        va_end(values);                                                                            \
    } while (0)

tt_finding *tt_findings_add(tt_findings *findings, const char *topic, const char *format, ...) {
    findings->is_incomplete |= TT_PUSH(&findings->all, (tt_finding){0}) != TUTTI_OK;
    tt_finding *finding =
        findings->is_incomplete ? &findings->spare : &findings->all.items[findings->all.count - 1];
    snprintf(finding->topic, sizeof finding->topic, "%s", topic);
    FORMAT_INTO(finding->message, sizeof finding->message, format);
    return finding;
}

void tt_finding_advise(tt_finding *finding, const char *format, ...) {
    FORMAT_INTO(finding->advice, sizeof finding->advice, format);
}

void tt_finding_add_field(tt_finding *finding, const char *format, ...) {
    char member[sizeof finding->fields];
    FORMAT_INTO(member, sizeof member, format);
    size_t length = strlen(finding->fields);
    if (length + 1 + strlen(member) >= sizeof finding->fields) return;
    finding->fields[length] = ',';
    memcpy(finding->fields + length + 1, member, strlen(member) + 1);
}
