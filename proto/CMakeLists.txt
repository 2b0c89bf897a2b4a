find_package(Protobuf REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# Builds NAME.proto as hopgraph::proto_NAME, whose headers are "proto/NAME.pb.h" and, if it declares
# a service, "proto/NAME.grpc.pb.h".
function(hopgraph_proto file)
  get_filename_component(name ${file} NAME_WE)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(flags --cpp_out=${PROJECT_BINARY_DIR})
  set(libraries protobuf::libprotobuf)
  file(STRINGS ${file} services REGEX "^service ")
  if(services)
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND flags --grpc_out=${PROJECT_BINARY_DIR} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
         --grpc_opt=additional_header_includes=channel/gzip_messages.h)
    list(APPEND libraries PkgConfig::GRPC hopgraph::channel)
  endif()
  file(STRINGS ${file} imports REGEX "^import \"proto/")
  list(TRANSFORM imports REPLACE "^import \"proto/([a-z_]+).*" "hopgraph::proto_\\1")
  list(APPEND libraries ${imports})
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} ${flags} ${file}
    DEPENDS ${file}
    VERBATIM)
  add_library(hopgraph_proto_${name} STATIC ${outputs})
  add_library(hopgraph::proto_${name} ALIAS hopgraph_proto_${name})
  target_include_directories(hopgraph_proto_${name} SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
  # Bulk data travels as packed bytes, so this code is never hot, and -O2 is slow to compile.
  target_compile_options(hopgraph_proto_${name} PRIVATE -O1)
  target_link_libraries(hopgraph_proto_${name} PUBLIC ${libraries})
endfunction()

file(GLOB protos CONFIGURE_DEPENDS *.proto)
foreach(file IN LISTS protos)
  hopgraph_proto(${file})
endforeach()
