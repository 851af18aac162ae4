foreach(name source syntax values plan model_exchange unused)
    tutti_add_test(${name} fixture.c)
endforeach()
