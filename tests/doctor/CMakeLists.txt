add_library(mock_nvml MODULE mock_nvml.c)
set_target_properties(mock_nvml PROPERTIES C_VISIBILITY_PRESET default)
target_compile_options(mock_nvml PRIVATE -Wno-missing-prototypes)

tutti_add_test(devices)
target_compile_definitions(test_doctor_devices PRIVATE MOCK_NVML="$<TARGET_FILE:mock_nvml>")
add_dependencies(test_doctor_devices mock_nvml)
