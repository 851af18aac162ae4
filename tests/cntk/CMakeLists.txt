foreach(name source syntax values plan learner model_exchange script sequences unused)
    tutti_add_test(${name} fixture.c)
endforeach()
