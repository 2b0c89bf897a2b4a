find_package(ICU REQUIRED COMPONENTS uc)
find_package(simdjson REQUIRED)
find_library(S2_LIBRARY s2 REQUIRED)
find_library(STEMMER_LIBRARY stemmer REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

hopgraph_library(index
  PUBLIC hopgraph::term
  PRIVATE ICU::uc PkgConfig::RE2 simdjson::simdjson ${S2_LIBRARY} ${STEMMER_LIBRARY}
          absl::flat_hash_map absl::flat_hash_set absl::strings)
