foreach(name source syntax values plan unused)
    tutti_add_test(${name} fixture.c)
endforeach()
