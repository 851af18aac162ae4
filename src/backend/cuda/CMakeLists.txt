# The module for NVIDIA GPUs, so that nothing else links against CUDA. The command does not depend
# on the target tutti_cuda, which always exists. tests/backend/standin builds these sources too.
set(sources
    module.cc gpu.cc queue.cc transfers.cc tables.cc blas.cc instructions.cc
    map.cu product.cu ordered_product.cu reduce.cu moves.cu lookup.cu standardize.cu
    recurrence.cu lstm.cu gru.cu attention.cu ctc.cu edits.cu
    codecs.cu context.cu low_rank.cu nccl.cc update.cu ../codec.c
    ../convert.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY TUTTI_CUDA_SOURCES ${sources})

if(TUTTI_CUDA AND NOT TUTTI_SANITIZE AND NOT TUTTI_FUZZ AND NOT TUTTI_BACKEND_ONLY)
    include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
    if(TUTTI_NVCC)
        tutti_add_cuda_module(${sources})
        return()
    endif()
endif()
message(STATUS "No CUDA: this build will not use GPUs")
add_custom_target(tutti_cuda)
