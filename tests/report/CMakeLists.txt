tutti_add_test(bar)
tutti_add_test(console)
tutti_add_test(json_log)
tutti_add_test(picture)
