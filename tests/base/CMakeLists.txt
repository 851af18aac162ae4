if(NOT TUTTI_BACKEND_ONLY)
    tutti_add_test(files)
    tutti_add_test(values)
endif()
