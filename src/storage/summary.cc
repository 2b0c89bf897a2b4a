// A summary gives the size of some lists by key: the longest, and the first and last, which may go
// on in other blocks. Of the others it gives only totals.
#include "storage/summary.h"

#include <algorithm>
#include <functional>

#include "base/bisect.h"
#include "base/bytes.h"
#include "term/column_codec.h"
#include "term/integer_packing.h"

namespace hopgraph::storage {
namespace {

constexpr size_t kMostLongLists = 30;
constexpr size_t kLongListShare = 128;  // A long list has at least this fraction of the entries.
constexpr size_t kMostSamples = 17;
constexpr size_t kMostHeavyHitters = 64;
constexpr size_t kMostQuantiles = 64;

uint64_t SizeOf(const ListBatch& lists, size_t list) {
  return lists.offsets[list + 1] - lists.offsets[list];
}

Selection NamedLists(const ListBatch& lists) {
  const auto last = static_cast<uint32_t>(lists.keys.size() - 1);
  Selection named;
  for (uint32_t list = 1; list < last; ++list) {
    if (SizeOf(lists, list) * kLongListShare >= lists.targets.size()) named.push_back(list);
  }
  std::ranges::stable_sort(named, std::greater(), [&](uint32_t i) { return SizeOf(lists, i); });
  named.resize(std::min(named.size(), kMostLongLists));
  named.push_back(0);
  if (last > 0) named.push_back(last);
  std::ranges::sort(named);
  return named;
}

// The number of entries whose keys have no text, and keys at equal steps through them.
void EncodeSamples(const ListBatch& lists, Family family, std::string& out) {
  size_t entries = 0;
  if (family == Family::kReverse || family == Family::kNamedReverse) {
    entries = lists.offsets[PartitionPoint(
        0, lists.keys.size(), [&](size_t list) { return !HasText(lists.keys.kind(list)); })];
  }
  const size_t count = std::min(entries, kMostSamples);
  Column samples;
  for (size_t i = 0; i < count; ++i) {
    const size_t row = i == 0 ? 0 : i * (entries - 1) / (count - 1);
    const auto after = std::ranges::upper_bound(lists.offsets, row) - lists.offsets.begin();
    samples.Append(lists.keys[after - 1]);
  }
  PutVarint(out, entries);
  EncodeColumn(samples, out);
}

}  // namespace

void EncodeSummary(const ListBatch& lists, Family family, std::string& out) {
  const Selection named = NamedLists(lists);
  uint64_t other_squares = 0;
  for (size_t list = 0; list < lists.keys.size(); ++list) {
    other_squares += SizeOf(lists, list) * SizeOf(lists, list);
  }
  Buffer<uint64_t> sizes;
  for (const uint32_t list : named) {
    sizes.push_back(SizeOf(lists, list));
    other_squares -= sizes.back() * sizes.back();
  }
  PutVarint(out, lists.targets.size());
  PutVarint(out, lists.keys.kinds());
  PutVarint(out, lists.keys.size() - named.size());
  PutVarint(out, other_squares);
  EncodeColumn(lists.keys.Gather(named), out);
  PackIntegers(sizes, out);
  EncodeSamples(lists, family, out);
}

Status StatisticsBuilder::Add(std::string_view summary) {
  ByteReader in(summary);
  totals_.entries += in.Varint();
  totals_.key_kinds |= static_cast<KindSet>(in.Varint());
  totals_.keys += in.Varint();
  totals_.squared_sizes += static_cast<double>(in.Varint());
  HG_ASSIGN_OR_RETURN(const Column keys, DecodeColumn(in));
  const Buffer<uint64_t> sizes = UnpackIntegers(in, keys.size());
  const auto sampled = static_cast<double>(in.Varint());
  HG_ASSIGN_OR_RETURN(const Column samples, DecodeColumn(in));
  for (size_t i = 0; i < keys.size(); ++i) named_[arena_.Copy(keys[i])] += sizes[i];
  for (size_t i = 0; i < samples.size(); ++i) {
    if (HasText(samples[i].kind)) return DataLoss("a sample of a block's keys is text");
    samples_.push_back({samples[i], sampled / static_cast<double>(samples.size())});
  }
  return OkStatus();
}

FamilyStatistics StatisticsBuilder::Finish() && {
  for (const auto& [key, size] : named_) {
    totals_.squared_sizes += static_cast<double>(size) * static_cast<double>(size);
  }
  // An erasure may have named nothing, so erasures alone never make a family look empty.
  if (totals_.entries > 0) totals_.entries -= std::min(erased_, totals_.entries - 1);
  totals_.keys = std::min<uint64_t>(totals_.keys + named_.size(), totals_.entries);
  totals_.heavy_hitters = HeavyHitters();
  totals_.quantiles = Quantiles();
  return std::move(totals_);
}

std::vector<KeyCount> StatisticsBuilder::HeavyHitters() const {
  std::vector<std::pair<Term, uint64_t>> lists(named_.begin(), named_.end());
  const std::span longest(lists.data(), std::min(lists.size(), kMostHeavyHitters));
  std::ranges::partial_sort(lists, lists.begin() + std::ssize(longest),
                            [](const auto& a, const auto& b) {
                              return a.second != b.second ? a.second > b.second : a.first < b.first;
                            });
  std::vector<KeyCount> hitters;
  hitters.reserve(longest.size());
  for (const auto& [key, size] : longest) hitters.push_back({OwnedTerm(key), size});
  return hitters;
}

std::vector<Term> StatisticsBuilder::Quantiles() {
  if (samples_.empty()) return {};
  std::ranges::sort(samples_, std::less(), &Sample::key);
  double total = 0;
  for (const Sample& sample : samples_) total += sample.weight;
  const size_t parts = std::min(samples_.size(), kMostQuantiles) - 1;
  std::vector<Term> quantiles;
  quantiles.reserve(parts + 1);
  double passed = 0;
  for (const Sample& sample : samples_) {
    passed += sample.weight;
    while (quantiles.size() < parts &&
           static_cast<double>(quantiles.size()) * total < passed * static_cast<double>(parts)) {
      quantiles.push_back(sample.key);
    }
  }
  quantiles.push_back(samples_.back().key);
  return quantiles;
}

}  // namespace hopgraph::storage
