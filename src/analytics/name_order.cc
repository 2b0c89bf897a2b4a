#include "analytics/name_order.h"

#include <numeric>

#include "base/bytes.h"
#include "base/sort.h"
#include "expr/ordering.h"
#include "term/uid.h"

namespace hopgraph::analytics {
namespace {

// Each number loses its leading zeros and gains its length, so that bytes compare as numbers do.
void AppendNaturalKey(std::string_view name, std::string& key) {
  constexpr std::string_view kDigits = "0123456789";
  while (!name.empty()) {
    const std::string_view text = name.substr(0, name.find_first_of(kDigits));
    name.remove_prefix(text.size());
    key += text;
    std::string_view digits = name.substr(0, name.find_first_not_of(kDigits));
    if (digits.empty()) return;
    name.remove_prefix(digits.size());
    digits.remove_prefix(std::min(digits.size(), digits.find_first_not_of('0')));
    key += '0';
    PutBigEndian(key, digits.size(), 2);
    key += digits;
  }
}

}  // namespace

Status OrderByName(RequestContext& context, Names& names, const Column& vertices,
                   Vector<VertexId>& order) {
  constexpr size_t kNamesAtOnce = 1 << 16;
  Column literals;
  for (size_t row = 0; row < vertices.size(); ++row) {
    if (vertices[row].is_literal()) literals.Append(vertices[row]);
  }
  HG_ASSIGN_OR_RETURN(const Buffer<uint64_t> literal_ranks, OrderRanks(context, literals));
  const uint64_t* literal_rank = literal_ranks.begin();

  Lists<char> keys(0, order.get_allocator().resource());
  std::string key;
  for (size_t begin = 0; begin < vertices.size(); begin += kNamesAtOnce) {
    const Column terms = vertices.Slice(begin, std::min(vertices.size(), begin + kNamesAtOnce));
    HG_ASSIGN_OR_RETURN(const Column named, names.ToNames(context, terms));
    for (size_t row = 0; row < terms.size(); ++row) {
      if (terms[row].is_literal()) {
        PutBigEndian(key = "c", *literal_rank++);
      } else if (terms.kind(row) == Kind::kNode && IsUidNode(terms[row].payload)) {
        PutBigEndian(key = "a", terms[row].payload);
      } else {
        AppendNaturalKey(named[row].text().value(), key = "b");
      }
      keys.items.insert(keys.items.end(), key.begin(), key.end());
      keys.EndList();
    }
    HG_RETURN_IF_ERROR(context.Check());
  }
  order.resize(vertices.size());
  std::iota(order.begin(), order.end(), 0);
  return SortByText(context, order, [&](uint32_t row) {
    return std::string_view(keys[row].data(), keys.size(row));
  });
}

}  // namespace hopgraph::analytics
