#include "analytics/library.h"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <set>

#include "algorithms/built_in.h"
#include "analytics/failure.h"

#define HG_QUOTE_INNER(name) #name
#define HG_QUOTE(name) HG_QUOTE_INNER(name)

namespace hopgraph::analytics {

StatusOr<Library> Library::Load(const std::filesystem::path& plugins) {
  Library library;
  library.algorithms_ = BuiltInAlgorithms();
  if (plugins.empty()) return library;
  std::error_code error;
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(plugins, error)) {
    if (entry.path().extension() == ".so") files.insert(entry.path());
  }
  if (error)
    return NotFound("cannot read the plugins in {}: {}", plugins.string(), error.message());
  for (const std::filesystem::path& file : files) {
    HG_RETURN_IF_ERROR(WithContext(library.AddPlugin(file), file.string()));
  }
  return library;
}

const Library& Library::BuiltIn() {
  static const Library library = *Load({});
  return library;
}

Status Library::AddPlugin(const std::filesystem::path& file) {
  void* const plugin = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) return InvalidArgument("{}", dlerror());
  const auto add = reinterpret_cast<void (*)(std::vector<Algorithm>&)>(
      dlsym(plugin, HG_QUOTE(HOPGRAPH_PLUGIN_SYMBOL)));
  if (add == nullptr) {
    return InvalidArgument("it has no HOPGRAPH_PLUGIN, or was built for another release");
  }
  std::vector<Algorithm> added;
  HG_RETURN_IF_ERROR(Catch([&] {
    add(added);
    return OkStatus();
  }));
  for (Algorithm& algorithm : added) {
    if (algorithm.name.empty() || algorithm.results.empty() || !algorithm.run) {
      return InvalidArgument("an algorithm needs a name, results and a function to run");
    }
    if (Find(algorithm.name).ok() || Find(algorithm.iri).ok()) {
      return AlreadyExists("the name or IRI of {} is taken", algorithm.name);
    }
    algorithms_.push_back(std::move(algorithm));
  }
  return OkStatus();
}

StatusOr<const Algorithm*> Library::Find(std::string_view name) const {
  const std::string_view bare =
      name.substr(name.starts_with(kGraphIriPrefix) ? kGraphIriPrefix.size() : 0);
  std::set<std::string_view> names;
  for (const Algorithm& algorithm : algorithms_) {
    if (bare == algorithm.name || (!name.empty() && name == algorithm.iri)) return &algorithm;
    names.insert(algorithm.name);
  }
  return InvalidArgument("'{}' is not an algorithm; there are {}", name, fmt::join(names, ", "));
}

}  // namespace hopgraph::analytics
