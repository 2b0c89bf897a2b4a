cmake_minimum_required(VERSION 3.25)
project(sushi CXX)

find_package(hopgraph REQUIRED)
add_executable(sushi sushi.cc)
target_link_libraries(sushi PRIVATE hopgraph::hopgraph)
