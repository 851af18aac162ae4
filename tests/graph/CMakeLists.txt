tutti_add_test(gradients network.c)
tutti_add_test(compile network.c)
