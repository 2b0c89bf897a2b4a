cmake_minimum_required(VERSION 3.25)
project(hopgraph VERSION 0.1.0 LANGUAGES C CXX)

option(HOPGRAPH_TESTS "Build the unit tests" ON)
option(HOPGRAPH_BENCHMARKS "Build the kernel benchmarks and data generators" ON)
option(HOPGRAPH_CONSOLE "Embed the web console, which needs Node.js" ON)
option(HOPGRAPH_LIBFUZZER "Link the fuzz targets with libFuzzer, which needs Clang" OFF)
set(HOPGRAPH_SANITIZERS "" CACHE STRING "Value of -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

# A folder depends only on those before it.
set(HOPGRAPH_LAYERS
    base term postings formats monitor kv dictionary index catalog channel log storage plan expr
    exec planner algorithms analytics sparql dql dql_read dql_write txn cluster access loader
    coordinator ask backup objects server client cli shell main)

if(HOPGRAPH_TESTS)
  enable_testing()
endif()
foreach(folder IN LISTS HOPGRAPH_LAYERS)
  list(APPEND folders src/${folder})
  if(HOPGRAPH_TESTS)
    list(APPEND test_folders tests/unit/${folder})
  endif()
endforeach()
if(HOPGRAPH_TESTS)
  list(APPEND test_folders tests/integration/analytics tests/fuzz)
endif()
if(HOPGRAPH_BENCHMARKS)
  list(APPEND test_folders bench)
endif()
foreach(folder IN ITEMS proto console ${folders} ${test_folders})
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
include(cmake/Install.cmake)
include(cmake/Package.cmake)
