# Finds nvcc as TUTTI_NVCC, and builds the module with it. CMake's own CUDA language is not used:
# it would add seconds to every configuration, also for those who never build the module.
find_program(TUTTI_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin DOC "The CUDA compiler")

# A toolkit that cannot build the module must not cost the user the rest of tutti.
if(TUTTI_NVCC)
    set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.cu)
    file(WRITE ${probe} "#include <cublasLt.h>\n#if CUDART_VERSION < 12000\n"
                        "#error CUDA 12 or later is needed\n#endif\n")
    execute_process(COMMAND ${TUTTI_NVCC} -E ${probe} RESULT_VARIABLE failed OUTPUT_QUIET
                    ERROR_VARIABLE complaint)
    if(failed)
        message(WARNING "This build will not use GPUs, since ${TUTTI_NVCC} says:\n${complaint}"
                        "Name another with -DTUTTI_NVCC=PATH, or give -DTUTTI_CUDA=OFF.")
        set(TUTTI_NVCC FALSE)
    endif()
endif()

# The kernels use nothing newer than the oldest architecture, so one PTX serves for all, and stays
# in the module for the driver to compile for any other.
function(tutti_cuda_code_flag result)
    execute_process(COMMAND ${TUTTI_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    string(REPLACE "," ";" wanted "${TUTTI_CUDA_ARCHITECTURES}")
    if(NOT wanted)
        execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                        OUTPUT_VARIABLE present ERROR_QUIET TIMEOUT 20)
        string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${present}")
        string(REPLACE "." "" present "${present}")
        foreach(number IN LISTS present)
            if(number IN_LIST known AND number GREATER_EQUAL 70) # for __grid_constant__
                list(APPEND wanted ${number})
            endif()
        endforeach()
    endif()
    if(NOT wanted)
        set(wanted 80)
    endif()

    set(newest 0)
    set(oldest 80)
    foreach(number IN LISTS known)
        if(number GREATER newest)
            set(newest ${number})
        endif()
        if(number LESS oldest AND number IN_LIST wanted)
            set(oldest ${number})
        endif()
    endforeach()
    list(TRANSFORM wanted REPLACE newest ${newest})
    list(REMOVE_DUPLICATES wanted)
    list(JOIN wanted ",sm_" codes)
    set(${result} "-gencode=arch=compute_${oldest},code=[compute_${oldest},sm_${codes}]" PARENT_SCOPE)
endfunction()

function(tutti_add_cuda_module)
    tutti_cuda_code_flag(code)
    set(flags -O2 -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
        -Xcompiler=-fPIC,-fvisibility=hidden,-Wall)
    if(TUTTI_WERROR)
        list(APPEND flags -Werror=all-warnings -Xcompiler=-Werror)
    endif()
    set(src ${PROJECT_SOURCE_DIR}/src)
    file(GLOB headers ${src}/base/*.h ${src}/backend/*.h ${src}/backend/cuda/*.*h)

    foreach(source IN LISTS ARGN)
        get_filename_component(name ${source} NAME)
        set(language -std=c++17 -lineinfo)
        if(name MATCHES "\\.c$")
            set(language)
        endif()
        add_custom_command(OUTPUT ${name}.o DEPENDS ${source} ${headers} VERBATIM
            COMMAND ${TUTTI_NVCC} ${code} ${flags} ${language} -c ${source} -o ${name}.o
            COMMENT "Building CUDA object ${name}.o")
        list(APPEND objects ${name}.o)
    endforeach()

    # The runtime is linked statically, and cuBLASLt is sought where it was found.
    get_filename_component(toolkit ${TUTTI_NVCC} REALPATH)
    get_filename_component(toolkit ${toolkit}/../.. ABSOLUTE)
    set(module ${PROJECT_BINARY_DIR}/tutti-cuda.so)
    add_custom_command(OUTPUT ${module} DEPENDS ${objects} VERBATIM
        COMMAND ${TUTTI_NVCC} ${code} -shared ${objects} -o ${module} -L${toolkit}/lib64 -lcublasLt
                -Xlinker=--no-undefined,--exclude-libs=ALL,-rpath=${toolkit}/lib64
        COMMENT "Linking tutti-cuda.so")
    add_custom_target(tutti_cuda ALL DEPENDS ${module})
    set_target_properties(tutti_cuda PROPERTIES MODULE_FILE ${module})
endfunction()
