find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(OpenSSL REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

hopgraph_library(expr
  PUBLIC hopgraph::plan
  PRIVATE hopgraph::catalog hopgraph::formats hopgraph::storage ICU::i18n ICU::uc OpenSSL::Crypto
          PkgConfig::RE2 absl::random_random)
