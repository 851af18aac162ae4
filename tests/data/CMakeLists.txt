foreach(name cache ctf htk lengths mlf order real sampler scale sequences skip writer)
    tutti_add_test(${name} fixtures.c)
endforeach()
tutti_add_test(location fixtures.c)
