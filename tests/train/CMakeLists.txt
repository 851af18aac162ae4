tutti_add_test(audio ../data/fixtures.c ../data/sounds.c)
tutti_add_test(learner)

if(NOT TARGET tutti_mpi)
    return()
endif()

add_scenario_program(together)
target_sources(test_train_together PRIVATE rig.c)
foreach(scenario uneven_steps fewer_samples_than_workers)
    add_scenario(${scenario} 4 vader)
endforeach()
foreach(scenario split_learners mixed_methods frozen_and_overlapping unequal_models
        failed_save stop_vote)
    add_scenario(${scenario} 2 vader)
endforeach()
# Other processes restore what these save.
add_scenario(save_midway 3 vader FIXTURES_SETUP checkpoints)
add_scenario(restore_midway 3 vader FIXTURES_REQUIRED checkpoints)
add_scenario(restore_on_fewer 2 vader FIXTURES_REQUIRED checkpoints)

add_scenario_program(sequences)
target_sources(test_train_sequences PRIVATE toy.c)
foreach(scenario sequences_reproducible sequences_shared batch_norm sequences_methods)
    add_scenario(${scenario} 3 vader)
endforeach()
add_scenario(sequences_refused 1 vader)

add_scenario_program(faults)
add_scenario(faults_by_rule 1 vader)
foreach(scenario faults_in_step fault_under_asgd fault_under_async_elastic)
    add_scenario(${scenario} 2 vader)
endforeach()

# These train to convergence, which takes the sanitizers down no path that the others do not.
if(TUTTI_SANITIZE)
    return()
endif()
add_scenario_program(reversal)
target_sources(test_train_reversal PRIVATE toy.c)
add_scenario(reversal_alone 1 vader FIXTURES_SETUP reversal)
add_scenario(reversal_together 4 vader FIXTURES_REQUIRED reversal)
