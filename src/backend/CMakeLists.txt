target_sources(libtutti PRIVATE
    convert.c device.c gpu.c mirror.c self_test.c host.c instruction.c moves.c program.c
    reference/reference.c reference/elements.c reference/moves.c reference/update.c
    reference/gru.c reference/lstm.c
    codec.c orthonormal.c reference/codec.c
    mistakes.c reference/attention.c reference/lookup.c reference/standardize.c reference/tokens.c
    cpu/barrier.c cpu/cpu.c cpu/select.c)

# Compiles SOURCES of cpu/kernels/ into the object library tutti_kernels_NAME, for vectors of LANES
# floats and tiles of ROWS x VECTORS registers. Further arguments are the compiler's flags.
function(tutti_compile_kernels sources name lanes rows vectors)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/backend/cpu/kernels/)
    add_library(tutti_kernels_${name} OBJECT ${sources})
    target_include_directories(tutti_kernels_${name} PRIVATE
        ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(tutti_kernels_${name} PRIVATE
        TT_ISA=${name} TT_LANES=${lanes} TT_TILE_ROWS=${rows} TT_TILE_VECTORS=${vectors})
    target_compile_options(tutti_kernels_${name} PRIVATE -ffp-contract=off ${ARGN})
    # In unrolled loops these checks take minutes to compile, and AddressSanitizer sees the same faults.
    if(TUTTI_SANITIZE)
        target_compile_options(tutti_kernels_${name} PRIVATE
            -fno-sanitize=null,alignment,pointer-overflow,object-size)
    endif()
endfunction()

# A whole set, from the same arguments after SOURCES.
function(tutti_add_kernels)
    set(sources blend.c moves.c multiplier.c pack.c product.c reduce.c set.c steps.c tile.c update.c)
    list(APPEND sources gru.c lstm.c recurrence.c)
    list(APPEND sources bf16.c columns.c low_rank.c quanta.c)
    list(APPEND sources attention.c attention_grad.c ctc.c edits.c heads.c lookup.c standardize.c)
    tutti_compile_kernels("${sources}" ${ARGV})
endfunction()

function(tutti_ship_kernels name)
    tutti_add_kernels(${ARGV})
    target_sources(libtutti PRIVATE $<TARGET_OBJECTS:tutti_kernels_${name}>)
endfunction()

tutti_ship_kernels(portable 4 4 2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    tutti_ship_kernels(avx2 8 6 2 -mavx2 -mfma)
    set(avx512 16 8 3 -mavx512f -mavx2 -mfma)
    tutti_ship_kernels(avx512 ${avx512})
    tutti_compile_kernels("pairs.c;tile.c" pairs ${avx512} -mavx512bf16 -mavx512bw -DTT_PAIRS)
    target_sources(libtutti PRIVATE $<TARGET_OBJECTS:tutti_kernels_pairs>)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    tutti_ship_kernels(neon 4 6 4)
endif()

add_subdirectory(cuda)
