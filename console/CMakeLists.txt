# hopgraph::console defines ConsoleFiles(), in one object.
if(HOPGRAPH_CONSOLE)
  find_program(NODE node)
  if(NOT NODE OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/esbuild)
    message(FATAL_ERROR "The web console needs Node.js and `npm ci --prefix console`. "
                        "Run scripts/build.sh, or configure with -DHOPGRAPH_CONSOLE=OFF.")
  endif()
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS src/*)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/console_files.cc)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js ${source}
    DEPENDS ${inputs} bundle.js package-lock.json tsconfig.json
    COMMENT "Bundling the web console"
    VERBATIM)
else()
  set(source no_files.cc)
endif()
add_library(hopgraph_console STATIC ${source})
add_library(hopgraph::console ALIAS hopgraph_console)
set_target_properties(hopgraph_console PROPERTIES UNITY_BUILD OFF)
target_include_directories(hopgraph_console PRIVATE ${PROJECT_SOURCE_DIR}/src)
