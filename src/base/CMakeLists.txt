find_package(hwy REQUIRED)
hopgraph_library(base
  PUBLIC absl::status absl::statusor absl::function_ref absl::flat_hash_map absl::flat_hash_set
         absl::inlined_vector absl::strings absl::cleanup fmt::fmt spdlog::spdlog Threads::Threads
  PRIVATE hwy::hwy_contrib)
