tutti_add_test(gradients)
tutti_add_test(compile)
tutti_add_test(sequences)
