file(GLOB sources CONFIGURE_DEPENDS generator/*.cc)
add_executable(generate_social ${sources})
target_link_libraries(generate_social PRIVATE fmt::fmt)
set_target_properties(generate_social PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/kernels/CMakeLists.txt)
  add_subdirectory(kernels)
endif()
