if(NOT TARGET tutti_mpi)
    return()
endif()

add_scenario_program(model_exchange)
foreach(scenario known_values slow_worker)
    add_scenario(${scenario} 2 vader)
endforeach()
foreach(scenario one_fails_under_async_elastic one_fails_under_asgd bad_options)
    add_scenario(${scenario} 3 vader)
endforeach()
# More workers than the model has values, so one stripe is empty.
add_scenario(restarts 5 vader)

add_subdirectory(codecs)
