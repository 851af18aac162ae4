tutti_add_test(model_file)
