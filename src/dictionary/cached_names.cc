#include "dictionary/cached_names.h"

#include "dictionary/id_cache.h"
#include "dictionary/name_cache.h"

namespace hopgraph {
namespace {

class CachedNames final : public Names {
 public:
  CachedNames(Names& source, MemoryBudget& budget)
      : source_(source), ids_(budget), names_(budget) {}

  StatusOr<Column> ToIds(RequestContext& context, const Column& terms, NodeId id_limit) override {
    return ids_.Resolve(context.space(), terms, id_limit, [&](const Column& names) {
      return source_.ToIds(context, names, id_limit);
    });
  }

  StatusOr<Column> ToNames(RequestContext& context, const Column& terms) override {
    const auto fetch = [&](const Column& nodes, NameCache::Sink add) -> Status {
      HG_ASSIGN_OR_RETURN(const Column names, source_.ToNames(context, nodes));
      if (names.size() != nodes.size() || names.kinds() != KindBit(Kind::kName)) {
        return Internal("the dictionary did not answer each id with a name");
      }
      for (size_t i = 0; i < nodes.size(); ++i) add(nodes[i].payload, names[i].text().value());
      return OkStatus();
    };
    return names_.Resolve(context, terms, fetch);
  }

 private:
  Names& source_;
  IdCache ids_;
  NameCache names_;
};

}  // namespace

std::unique_ptr<Names> MakeCachedNames(Names& source, MemoryBudget& budget) {
  return std::make_unique<CachedNames>(source, budget);
}

}  // namespace hopgraph
