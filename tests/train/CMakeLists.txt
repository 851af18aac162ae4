tutti_add_test(learner)
