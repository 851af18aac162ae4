foreach(name ctf htk mlf order real writer)
    tutti_add_test(${name} fixtures.c)
endforeach()
