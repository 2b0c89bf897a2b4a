# What `cmake --install` installs, in the components "runtime" and "development".
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The C++ library is made of the program's own objects, so nothing is compiled twice.
list(FIND HOPGRAPH_LAYERS cli first_of_program)
list(SUBLIST HOPGRAPH_LAYERS 0 ${first_of_program} parts)
list(TRANSFORM parts PREPEND hopgraph_)
get_directory_property(protos DIRECTORY proto BUILDSYSTEM_TARGETS)
list(APPEND parts ${protos})
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(hopgraph_archive STATIC ${objects})
set_target_properties(hopgraph_archive PROPERTIES OUTPUT_NAME hopgraph LINKER_LANGUAGE CXX)

set(package ${PROJECT_BINARY_DIR}/package)
set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/hopgraph)
configure_package_config_file(cmake/hopgraph-config.cmake.in ${package}/hopgraph-config.cmake
  INSTALL_DESTINATION ${package_destination}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(${package}/hopgraph-config-version.cmake
  COMPATIBILITY SameMinorVersion)
add_custom_command(
  OUTPUT ${package}/hopgraph.bash ${package}/hopgraph-needed.txt
  COMMAND hopgraph completion > ${package}/hopgraph.bash
  COMMAND ${CMAKE_OBJDUMP} -p $<TARGET_FILE:hopgraph> | grep NEEDED > ${package}/hopgraph-needed.txt
  DEPENDS hopgraph
  VERBATIM)
add_custom_target(hopgraph_package_files
  DEPENDS ${package}/hopgraph.bash ${package}/hopgraph-needed.txt)
add_dependencies(hopgraph_archive hopgraph_package_files)

install(TARGETS hopgraph COMPONENT runtime)
install(FILES ${package}/hopgraph.bash RENAME hopgraph
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT runtime)
install(TARGETS hopgraph_archive COMPONENT development)
install(DIRECTORY include/hopgraph TYPE INCLUDE COMPONENT development)
install(FILES ${package}/hopgraph-config.cmake ${package}/hopgraph-config-version.cmake
              ${package}/hopgraph-needed.txt
  DESTINATION ${package_destination} COMPONENT development)
