# hopgraph_library(NAME [PUBLIC libs...] [PRIVATE libs...])
# Builds every .cc of the current folder as hopgraph::NAME.
function(hopgraph_library name)
  cmake_parse_arguments(arg "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(hopgraph_${name} STATIC ${sources})
  add_library(hopgraph::${name} ALIAS hopgraph_${name})
  target_include_directories(hopgraph_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(hopgraph_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  # A batch includes its files by absolute path, and GCC takes them for headers.
  target_compile_options(hopgraph_${name} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# hopgraph_test(NAME libs...)
# Builds every .cc of the current folder as the GoogleTest program NAME_test.
function(hopgraph_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
  # Optimising GoogleTest's macros triples the compile time and speeds up nothing under test.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
