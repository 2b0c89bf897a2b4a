# The Debian packages: hopgraph, with its service, and libhopgraph-dev. scripts/package.sh makes them.
set(debian ${PROJECT_SOURCE_DIR}/deploy/debian)

# These name /usr/bin and /etc, so `cmake --install` leaves them out.
install(FILES ${debian}/hopgraph.service DESTINATION /lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${debian}/serve.toml DESTINATION /etc/hopgraph COMPONENT service EXCLUDE_FROM_ALL)
install(FILES LICENSE DESTINATION share/doc/hopgraph RENAME copyright
        COMPONENT service EXCLUDE_FROM_ALL)
install(DIRECTORY docs/ DESTINATION share/doc/hopgraph COMPONENT service EXCLUDE_FROM_ALL)
install(FILES examples/people.ttl examples/sushi.rq DESTINATION share/doc/hopgraph/examples
        COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hopgraph maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "distributed graph database that speaks SPARQL and DQL")
set(CPACK_STRIP_FILES ON)
# Whatever the umask of the build.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_COMPONENTS_ALL runtime service development)
set(CPACK_COMPONENT_RUNTIME_GROUP server)
set(CPACK_COMPONENT_SERVICE_GROUP server)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME hopgraph)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION database)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server, its command line and a systemd service.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "adduser, init-system-helpers")
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS etcd-server)
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA
    ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libhopgraph-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers, a static library and a CMake package for C++.")
# For the shared libraries, which are the program's.
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "hopgraph (= ${PROJECT_VERSION})")

include(CPack)
