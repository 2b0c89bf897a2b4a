# The example plugin and the tests' own, in build/test-plugins.
foreach(source IN ITEMS ${PROJECT_SOURCE_DIR}/examples/plugin/adoption.cc probes.cc)
  get_filename_component(name ${source} NAME_WE)
  add_library(${name}_plugin MODULE ${source})
  target_include_directories(${name}_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${name}_plugin PRIVATE -O1)
  set_target_properties(${name}_plugin PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins)
endforeach()
