# The module for NVIDIA GPUs, so that nothing else links against CUDA. The target tutti_cuda is part
# of `all`, but nothing depends on it. tests/backend/standin builds the same sources for the CPU.
set(sources
    module.cc gpu.cc queue.cc transfers.cc tables.cc blas.cc instructions.cc
    map.cu product.cu ordered_product.cu reduce.cu moves.cu lookup.cu standardize.cu
    recurrence.cu lstm.cu gru.cu attention.cu ctc.cu edits.cu
    codecs.cu context.cu low_rank.cu nccl.cc update.cu ../codec.c
    ../convert.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY TUTTI_CUDA_SOURCES ${sources})

if(NOT TUTTI_CUDA OR TUTTI_SANITIZE OR TUTTI_FUZZ OR TUTTI_BACKEND_ONLY)
    return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
if(TUTTI_NVCC)
    tutti_add_cuda_module(${sources})
else()
    message(STATUS "No nvcc of CUDA 12 or later: this build will not use GPUs")
endif()
