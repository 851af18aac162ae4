tutti_add_test(ctc)
