file(GLOB sources CONFIGURE_DEPENDS generator/*.cc)
add_executable(generate_social ${sources})
target_link_libraries(generate_social PRIVATE fmt::fmt)
add_executable(generate_rmat rmat/generate_rmat.cc)
target_link_libraries(generate_rmat PRIVATE fmt::fmt)
add_executable(tao_load tao/main.cc tao/protocols.cc)
target_link_libraries(tao_load
  PRIVATE absl::synchronization fmt::fmt hopgraph::proto_dgraph hopgraph::proto_objects hopgraph::term)
set_target_properties(generate_social generate_rmat tao_load PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/kernels/CMakeLists.txt)
  add_subdirectory(kernels)
endif()
