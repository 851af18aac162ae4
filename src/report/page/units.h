/* Numbers as a page shows them. Each gives a dash for one that is not finite. */
#ifndef TUTTI_REPORT_PAGE_UNITS_H
#define TUTTI_REPORT_PAGE_UNITS_H

typedef struct tt_label {
    char text[40];
} tt_label;

typedef tt_label tt_unit(double value);

tt_label tt_as_number(double value);   /* 0.6123, to four digits */
tt_label tt_as_round(double value);    /* 0.6, 2e-4, 1.25M: without trailing zeros */
tt_label tt_as_amount(double value);   /* 1.25M, to three digits */
tt_label tt_as_count(double value);    /* 12,500 */
tt_label tt_as_error(double fraction); /* 19.38% */
tt_label tt_as_round_percent(double fraction);
tt_label tt_as_share(double fraction); /* 19% */
tt_label tt_as_duration(double seconds);
tt_label tt_as_date(double time);

#endif
