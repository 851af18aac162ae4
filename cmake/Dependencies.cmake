# Finds the libraries as PkgConfig::DEPENDENCIES. `pip install` comes here without ./run, which
# would have installed them, so one message names all that is missing.
set(modules jansson libxxhash zlib sndfile soxr libprotobuf-c)
set(debian_names libjansson-dev libxxhash-dev zlib1g-dev libsndfile1-dev libsoxr-dev
    libprotobuf-c-dev)

find_package(PkgConfig)
set(missing)
if(NOT PKG_CONFIG_FOUND)
    set(missing pkg-config ${debian_names})
else()
    foreach(module IN LISTS modules)
        list(POP_FRONT debian_names package)
        pkg_check_modules(FOUND_${module} QUIET ${module})
        if(NOT FOUND_${module}_FOUND)
            list(APPEND missing ${package})
        endif()
    endforeach()
endif()
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
    list(APPEND missing protobuf-c-compiler)
endif()
if(missing)
    list(JOIN missing " " missing)
    message(FATAL_ERROR "tutti needs system packages that are missing. On Debian or Ubuntu, run\n"
                        "  sudo apt-get install ${missing}\n"
                        "and elsewhere install their equivalents.")
endif()
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET ${modules})
