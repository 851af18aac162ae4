tutti_add_test(model_file ../graph/network.c)
