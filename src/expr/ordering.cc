#include "expr/ordering.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <string>

#include "base/interruptible_sort.h"
#include "base/sort.h"
#include "expr/value.h"
#include "storage/index_key.h"

namespace hopgraph {
namespace {

using expr::Space;
using expr::Value;

struct Payloads {
  uint64_t low;
  uint64_t high;
};

// The payloads of `kind` that have a place in the order of values.
Payloads Domain(Kind kind) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr int64_t kDays = 4'000'000;
  switch (kind) {
    case Kind::kBoolean:
      return {0, 1};
    case Kind::kDouble:
      return {Term::Double(-kInfinity).payload, Term::Double(kInfinity).payload};
    case Kind::kDate:
      return {Term::Signed(kind, -kDays).payload, Term::Signed(kind, kDays).payload};
    default:
      return {0, std::numeric_limits<uint64_t>::max()};
  }
}

// Narrows `range` to where an inequality holds. That is one end of it, which bisection finds.
std::optional<Payloads> Narrow(Payloads range, Kind kind, Op op, const Value& constant) {
  const auto holds = [&](uint64_t payload) {
    return Compare(op, Value(Term{kind, payload}), constant) == expr::Truth::kTrue;
  };
  const bool low_end = op == Op::kLess || op == Op::kLessOrEqual;
  uint64_t inside = low_end ? range.low : range.high;
  uint64_t outside = low_end ? range.high : range.low;
  if (!holds(inside)) return std::nullopt;
  if (holds(outside)) return range;
  while (std::max(inside, outside) - std::min(inside, outside) > 1) {
    const uint64_t middle = std::midpoint(inside, outside);
    (holds(middle) ? inside : outside) = middle;
  }
  (low_end ? range.high : range.low) = inside;
  return range;
}

std::optional<Payloads> PayloadsSatisfying(Kind kind, Op op, const Value& constant) {
  const Term term = constant.term();
  if (op != Op::kEqual) return Narrow(Domain(kind), kind, op, constant);
  if (expr::IsIntegerKind(kind) && expr::IsIntegerKind(term.kind)) {
    return Payloads{term.payload, term.payload};
  }
  const auto below = Narrow(Domain(kind), kind, Op::kLessOrEqual, constant);
  return below ? Narrow(*below, kind, Op::kGreaterOrEqual, constant) : std::nullopt;
}

// Every string of a kind lies between these two.
OwnedTerm First(Kind kind) { return {kind, ""}; }
OwnedTerm Last(Kind kind) { return {kind, "\xff"}; }  // No UTF-8 text has this byte.

// For a column of plain strings or of names, among which blank nodes come first.
StatusOr<Buffer<uint64_t>> RanksOfTexts(const RequestContext& request, const Column& texts) {
  Selection rows(texts.size());
  Pace pace(&request);
  for (uint32_t row = 0; row < rows.size(); ++row) {
    HG_RETURN_IF_ERROR(pace.Step());
    rows[row] = row;
  }
  HG_RETURN_IF_ERROR(
      SortByText(request, rows, [&](uint32_t row) { return texts[row].text().value(); }));
  Buffer<uint64_t> ranks(texts.size());
  uint64_t rank = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    HG_RETURN_IF_ERROR(pace.Step());
    const Term text = texts[rows[i]];
    if (i > 0 && text != texts[rows[i - 1]]) ++rank;
    ranks[rows[i]] = text.is_blank_name() ? rank : rank + rows.size();
  }
  return ranks;
}

StatusOr<Buffer<uint64_t>> RanksOfMixedTerms(const RequestContext& request, const Column& values) {
  constexpr size_t kTermsPerPiece = 1 << 13;
  Pace pace(&request);
  absl::flat_hash_map<Term, uint32_t, TermHash> numbers;
  std::vector<Term> distinct;
  Buffer<uint64_t> ranks(values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    HG_RETURN_IF_ERROR(pace.Step());
    const auto [entry, added] = numbers.try_emplace(values[row], distinct.size());
    if (added) distinct.push_back(values[row]);
    ranks[row] = entry->second;
  }
  numbers = {};

  // Literals that need parsing are parsed once, not at every comparison.
  std::vector<Value> parsed;
  if ((values.kinds() & KindBit(Kind::kTyped)) != 0) {
    parsed.reserve(distinct.size());
    for (const Term term : distinct) {
      HG_RETURN_IF_ERROR(pace.Step());
      parsed.emplace_back(term);
    }
  }
  const auto compare = [&](uint32_t a, uint32_t b) {
    return parsed.empty() ? CompareForOrder(distinct[a], distinct[b]) : Order(parsed[a], parsed[b]);
  };
  const auto less = [&](uint32_t a, uint32_t b) {
    const std::weak_ordering order = compare(a, b);
    return order == 0 ? a < b : order < 0;
  };
  Buffer<uint32_t> sorted(distinct.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  HG_RETURN_IF_ERROR(
      SortInPieces(request, std::span<uint32_t>(sorted), kTermsPerPiece, less,
                   [&](std::span<uint32_t> piece) { std::ranges::sort(piece, less); }));
  Buffer<uint32_t> rank_of(distinct.size());
  uint32_t rank = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    HG_RETURN_IF_ERROR(pace.Step());
    if (i > 0 && compare(sorted[i - 1], sorted[i]) < 0) ++rank;
    rank_of[sorted[i]] = rank;
  }
  for (uint64_t& number : ranks) number = rank_of[number];
  return ranks;
}

}  // namespace

std::weak_ordering CompareForOrder(Term a, Term b) {
  const bool stored_in_order = a.kind != Kind::kDouble && a.kind < Kind::kTyped;
  if (a.kind == b.kind && stored_in_order) return a <=> b;
  return Order(Value(a), Value(b));
}

StatusOr<Buffer<uint64_t>> OrderRanks(const RequestContext& request, const Column& values) {
  Buffer<uint64_t> ranks;
  if (values.empty()) return ranks;
  if (values.uniform() && !HasText(values.kind(0))) {
    ranks.append(values.payloads());
    if (values.Is(Kind::kDouble)) {
      std::ranges::replace(ranks, Term::Double(-0.0).payload, Term::Double(0.0).payload);
    }
    return ranks;
  }
  if (values.Is(Kind::kString) || values.Is(Kind::kName)) return RanksOfTexts(request, values);
  return RanksOfMixedTerms(request, values);
}

Op Mirrored(Op comparison) {
  switch (comparison) {
    case Op::kLess:
      return Op::kGreater;
    case Op::kLessOrEqual:
      return Op::kGreaterOrEqual;
    case Op::kGreater:
      return Op::kLess;
    case Op::kGreaterOrEqual:
      return Op::kLessOrEqual;
    default:
      return comparison;
  }
}

std::vector<TermRange> RangesSatisfying(Op comparison, Term constant) {
  const Value value(constant);
  std::vector<TermRange> ranges;
  if (value.space() == Space::kUnknown) {
    ranges.push_back({OwnedTerm(constant), OwnedTerm(constant)});
  } else if (expr::IsString(constant)) {
    const bool from_first = comparison == Op::kLess || comparison == Op::kLessOrEqual;
    const bool to_last = comparison == Op::kGreater || comparison == Op::kGreaterOrEqual;
    ranges.push_back({from_first ? First(constant.kind) : OwnedTerm(constant),
                      to_last ? Last(constant.kind) : OwnedTerm(constant)});
  } else {
    for (const Kind kind : {Kind::kBoolean, Kind::kInteger, Kind::kLong, Kind::kInt, Kind::kDecimal,
                            Kind::kDouble, Kind::kDateTime, Kind::kDate}) {
      if (const auto payloads = PayloadsSatisfying(kind, comparison, value)) {
        ranges.push_back({OwnedTerm(Term{kind, payloads->low}), OwnedTerm({kind, payloads->high})});
      }
    }
    // Other spellings start with a sign, a point or a digit, or the I, N or P of INF, NaN or P1D.
    const bool timed = value.moment() != nullptr;
    ranges.push_back({OwnedTerm(Kind::kTyped, "+"), OwnedTerm(Kind::kTyped, timed ? ":" : "Q")});
  }
  const bool only_itself = comparison == Op::kEqual && value.space() >= Space::kString;
  if (!only_itself || NeedsDigest(constant)) {
    const std::string above_all(kLongestIndexKey + 1, '\xff');
    ranges.push_back({First(Kind::kDigest), OwnedTerm(Kind::kDigest, above_all)});
  }
  return ranges;
}

}  // namespace hopgraph
