foreach(name source syntax values plan learner model_exchange sequences unused)
    tutti_add_test(${name} fixture.c)
endforeach()
