tutti_add_test(bar)
tutti_add_test(console)
tutti_add_test(json_log)
tutti_add_test(picture)
tutti_add_test(record)

# tests/e2e/test_report.py makes a disk slow with it.
set_target_properties(bench_slow_reads PROPERTIES EXCLUDE_FROM_ALL FALSE)
