#include "expr/accumulator.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string>
#include <vector>

#include "expr/function.h"
#include "expr/ordering.h"
#include "expr/value.h"
#include "expr/wide_sum.h"
#include "term/literal.h"
#include "term/value_type.h"

namespace hopgraph {
namespace expr {
namespace {

using Groups = std::span<const uint32_t>;
using Weights = std::span<const uint64_t>;

uint64_t WeightAt(Weights weights, size_t row) { return weights.empty() ? 1 : weights[row]; }

// Adds to a count and returns false if that takes it to 2^63 or beyond.
bool AddCount(uint64_t& count, uint64_t amount) {
  count += amount;
  return ((count | amount) >> 63) == 0;
}

Status CountStatus(bool fits) {
  return fits ? OkStatus() : ResourceExhausted("an aggregate has more than 2^63 rows");
}

// `values` with each node as its name.
StatusOr<Column> Named(const EvaluationContext& context, const Column& values) {
  if ((values.kinds() & KindBit(Kind::kNode)) == 0) return values;
  return context.names.ToNames(context.request, values);
}

class Count final : public Accumulator {
 public:
  void Resize(size_t groups) override { counts_.resize(std::max(groups, counts_.size())); }

  Status Add(Groups groups, const Column* values, Weights weights) override {
    const bool all = values == nullptr || (values->kinds() & KindBit(Kind::kUnbound)) == 0;
    if (all && weights.empty()) {
      if (counts_.size() == 1) return CountStatus(AddCount(counts_[0], groups.size()));
      uint64_t seen = 0;
      for (const uint32_t group : groups) seen |= ++counts_[group];
      return CountStatus(seen >> 63 == 0);
    }
    bool fits = true;
    const auto amount = [&](size_t row) {
      return all || values->kind(row) != Kind::kUnbound ? WeightAt(weights, row) : 0;
    };
    if (counts_.size() == 1) {
      uint64_t count = counts_[0];
      for (size_t row = 0; row < groups.size(); ++row) fits &= AddCount(count, amount(row));
      counts_[0] = count;
    } else {
      for (size_t row = 0; row < groups.size(); ++row) {
        fits &= AddCount(counts_[groups[row]], amount(row));
      }
    }
    return CountStatus(fits);
  }

  Status Merge(const Accumulator& other, Groups groups) override {
    return Add(groups, nullptr, static_cast<const Count&>(other).counts_);
  }

  StatusOr<Column> Results(size_t begin, size_t end) const override {
    Buffer<uint64_t> payloads(end - begin);
    for (size_t group = begin; group < end; ++group) {
      payloads[group - begin] = Term::Integer(static_cast<int64_t>(counts_[group])).payload;
    }
    return Column(Kind::kInteger, std::move(payloads));
  }

  size_t bytes() const override { return counts_.capacity() * sizeof(uint64_t); }

 private:
  std::vector<uint64_t> counts_;
};

// SUM and AVG.
class Sum final : public Accumulator {
 public:
  explicit Sum(bool average) : average_(average) {}

  void Resize(size_t groups) override { states_.resize(std::max(groups, states_.size())); }

  Status Add(Groups groups, const Column* values, Weights weights) override {
    if (groups.empty()) return OkStatus();
    const bool typed = values->uniform() && IsNumberKind(values->kind(0));
    if (typed && values->Is(Kind::kDouble)) return AddDoubles(groups, *values, weights);
    if (typed) return AddExact(groups, *values, weights);
    bool fits = true;
    for (size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      const uint64_t weight = WeightAt(weights, row);
      fits &= AddCount(state.count, weight);
      if (WideSum::Takes((*values)[row])) {
        AddWide(groups[row], (*values)[row], weight);
        continue;
      }
      const Value value((*values)[row]);
      std::optional<Number> amount;
      if (value.number() != nullptr) amount = *value.number();
      if (amount && weight != 1)
        amount = Calculate(Op::kMultiply, *amount, Number::Integer(weight));
      state.Add(amount);
    }
    return CountStatus(fits);
  }

  Status Merge(const Accumulator& other, Groups groups) override {
    bool fits = true;
    for (size_t i = 0; i < groups.size(); ++i) {
      const State& from = static_cast<const Sum&>(other).states_[i];
      states_[groups[i]].Add(from.failed ? std::nullopt : std::optional(from.sum));
      fits &= AddCount(states_[groups[i]].count, from.count);
    }
    for (const auto& [group, sum] : static_cast<const Sum&>(other).wide_) {
      if (group < groups.size()) AddWide(groups[group], sum);
    }
    return CountStatus(fits);
  }

  StatusOr<Column> Results(size_t begin, size_t end) const override {
    Column results;
    for (size_t group = begin; group < end; ++group) {
      const State& state = states_[group];
      if (const auto wide = wide_.find(group); wide != wide_.end() && !state.failed) {
        results.Append(wide->second.Result(state.sum, state.count, average_, results.arena()));
        continue;
      }
      std::optional<Number> result = state.sum;
      if (average_ && state.count > 0) {
        result = Calculate(Op::kDivide, state.sum, Number::Integer(state.count));
      }
      results.Append(state.failed ? Term{} : ToTerm(result, results.arena()));
    }
    return results;
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + wide_bytes_; }

 private:
  struct State {
    [[gnu::noinline]] void Add(const std::optional<Number>& amount) {
      const auto total = amount ? Calculate(Op::kAdd, sum, *amount) : std::nullopt;
      failed |= !total;
      if (total) sum = *total;
    }

    Number sum;
    uint64_t count = 0;
    bool failed = false;
  };

  template <class... Amount>
  void AddWide(size_t group, const Amount&... amount) {
    const auto [entry, added] = wide_.try_emplace(group);
    const size_t before = added ? 0 : entry->second.bytes();
    entry->second.Add(amount...);
    wide_bytes_ += entry->second.bytes() - before;
  }

  Status AddExact(Groups groups, const Column& values, Weights weights) {
    const Number model = NumberOf(values[0]);
    const auto add = [&model](State& state, Int128 units) {
      Int128 total = 0;
      if (state.sum.type == model.type && state.sum.scale == model.scale &&
          !__builtin_add_overflow(state.sum.units, units, &total)) [[likely]] {
        state.sum.units = total;
      } else {
        state.Add(Number{.units = units, .type = model.type, .scale = model.scale});
      }
    };
    const auto decode = [](uint64_t bits) { return Term{Kind::kInteger, bits}.signed_value(); };
    return AddTyped<Int128>(groups, values.payloads(), weights, decode, add);
  }

  Status AddDoubles(Groups groups, const Column& values, Weights weights) {
    const auto add = [](State& state, double amount) {
      if (state.sum.type == NumberType::kDouble) [[likely]] {
        state.sum.approximate += amount;
      } else {
        state.Add(Number::Floating(NumberType::kDouble, amount));
      }
    };
    const auto decode = [](uint64_t bits) { return Term{Kind::kDouble, bits}.double_value(); };
    return AddTyped<double>(groups, values.payloads(), weights, decode, add);
  }

  template <class Total, class Decode, class AddTo>
  Status AddTyped(Groups groups, std::span<const uint64_t> payloads, Weights weights, Decode decode,
                  AddTo add) {
    if (states_.size() == 1 && weights.empty()) {
      Total total = 0;
      for (const uint64_t payload : payloads) total += decode(payload);
      add(states_[0], total);
      return CountStatus(AddCount(states_[0].count, payloads.size()));
    }
    bool fits = true;
    for (size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      const uint64_t weight = WeightAt(weights, row);
      add(state, static_cast<Total>(decode(payloads[row])) * static_cast<Total>(weight));
      fits &= AddCount(state.count, weight);
    }
    return CountStatus(fits);
  }

  const bool average_;
  std::vector<State> states_;
  absl::flat_hash_map<size_t, WideSum> wide_;  // By group, for those that have one.
  size_t wide_bytes_ = 0;
};

// MIN, MAX and SAMPLE, which keep one of their terms.
class Choice final : public Accumulator {
 public:
  Choice(AggregateOp op, const EvaluationContext& context) : op_(op), context_(context) {}

  void Resize(size_t groups) override { states_.resize(std::max(groups, states_.size())); }

  Status Add(Groups groups, const Column* values, Weights /*weights*/) override {
    if (groups.empty()) return OkStatus();
    const Kind kind = values->kind(0);
    if (values->uniform() && kind > Kind::kNode && !HasText(kind) && op_ != AggregateOp::kSample) {
      AddTyped(groups, kind, values->payloads());
      return OkStatus();
    }
    HG_ASSIGN_OR_RETURN(const Column keys,
                        op_ == AggregateOp::kSample ? *values : Named(context_, *values));
    for (size_t row = 0; row < groups.size(); ++row) Offer(groups[row], keys[row], (*values)[row]);
    CopyBorrowedText();
    return OkStatus();
  }

  Status Merge(const Accumulator& other, Groups groups) override {
    const auto& from = static_cast<const Choice&>(other);
    for (size_t i = 0; i < groups.size(); ++i) {
      const State& state = from.states_[i];
      states_[groups[i]].failed |= state.failed;
      if (state.kind != Kind::kUnbound) Offer(groups[i], state.key(), from.Chosen(i));
    }
    CopyBorrowedText();
    return OkStatus();
  }

  StatusOr<Column> Results(size_t begin, size_t end) const override {
    Column results;
    for (size_t group = begin; group < end; ++group) {
      results.AppendCopy(states_[group].failed ? Term{} : Chosen(group));
    }
    return results;
  }

  size_t bytes() const override {
    return states_.capacity() * sizeof(State) + texts_.capacity() * sizeof(KeptText) + text_bytes_;
  }

 private:
  // The best so far, with a node as its name.
  struct State {
    Term key() const { return {kind, payload}; }

    uint64_t payload = 0;
    Kind kind = Kind::kUnbound;
    bool failed = false;
    bool borrowed = false;  // Listed in borrowers_.
  };
  struct KeptText {
    OwnedTerm key;
    NodeId node = 0;  // What the key is the name of, if anything.
  };

  Term Chosen(size_t group) const {
    const Term key = states_[group].key();
    return key.kind == Kind::kName && texts_[group].node != 0 ? Term::Node(texts_[group].node)
                                                              : key;
  }

  // Puts big floats in the order of their values, and after all else.
  static std::optional<std::string> BigFloatKey(Term term) {
    if (term.kind != Kind::kTyped || Datatype(term) != datatype::kBigFloat) return std::nullopt;
    return BigFloat::SortKey(term.text().value());
  }

  // Equal values go by the storage order, so that the result does not depend on the order of rows.
  bool Beats(Term key, Term best) const {
    if (op_ == AggregateOp::kSample) return false;
    std::weak_ordering order = BigFloatKey(key) <=> BigFloatKey(best);
    if (order == 0) order = CompareForOrder(key, best);
    if (order == 0) order = key <=> best;
    return op_ == AggregateOp::kMin ? order < 0 : order > 0;
  }

  void Offer(uint32_t group, Term key, Term term) {
    State& state = states_[group];
    if (!key.bound()) {
      state.failed |= op_ != AggregateOp::kSample;
      return;
    }
    if (state.kind != Kind::kUnbound && !Beats(key, state.key())) return;
    state.kind = key.kind;
    state.payload = key.payload;
    if (!HasText(key.kind)) return;
    texts_.resize(states_.size());
    texts_[group].node = term.kind == Kind::kNode ? term.payload : 0;
    if (!std::exchange(state.borrowed, true)) borrowers_.push_back(group);
  }

  // A group's text is copied once a batch, however often it was replaced.
  void CopyBorrowedText() {
    const auto footprint = [](const OwnedTerm& term) { return TextBytes(term.get()); };
    for (const uint32_t group : borrowers_) {
      State& state = states_[group];
      OwnedTerm& kept = texts_[group].key;
      text_bytes_ -= footprint(kept);
      kept = OwnedTerm(state.key());
      text_bytes_ += footprint(kept);
      state.payload = kept.get().payload;
      state.borrowed = false;
    }
    borrowers_.clear();
  }

  // Payloads of one kind are in the order of Beats.
  void AddTyped(Groups groups, Kind kind, std::span<const uint64_t> payloads) {
    const uint64_t flip = op_ == AggregateOp::kMin ? 0 : ~uint64_t{0};
    const auto better = [flip](uint64_t a, uint64_t b) {
      return std::min(a ^ flip, b ^ flip) ^ flip;
    };
    if (states_.size() == 1) {
      uint64_t least = ~uint64_t{0};
      for (const uint64_t payload : payloads) least = std::min(least, payload ^ flip);
      const Term best{kind, least ^ flip};
      Offer(0, best, best);
      return;
    }
    for (size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      if (state.kind == kind) [[likely]] {
        state.payload = better(state.payload, payloads[row]);
      } else {
        Offer(groups[row], {kind, payloads[row]}, {kind, payloads[row]});
      }
    }
  }

  const AggregateOp op_;
  const EvaluationContext& context_;
  std::vector<State> states_;
  std::vector<KeptText> texts_;  // By group, once any has text.
  std::vector<uint32_t> borrowers_;
  size_t text_bytes_ = 0;
};

class GroupConcat final : public Accumulator {
 public:
  GroupConcat(std::string_view separator, const EvaluationContext& context)
      : separator_(separator), context_(context) {}

  void Resize(size_t groups) override { states_.resize(std::max(groups, states_.size())); }

  Status Add(Groups groups, const Column* values, Weights weights) override {
    if (groups.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const Column terms, Named(context_, *values));
    // The caller accounts for bytes() afterwards, but weights can make one batch any size.
    Reservation growth(context_.request.budget());
    LexicalBuffer buffer;
    for (size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      state.failed |= !terms[row].bound() || terms[row].is_blank_name();
      if (state.failed) continue;
      HG_RETURN_IF_ERROR(
          Append(state, Lexical(terms[row], buffer), WeightAt(weights, row), growth));
    }
    return OkStatus();
  }

  Status Merge(const Accumulator& other, Groups groups) override {
    Reservation growth(context_.request.budget());
    for (size_t i = 0; i < groups.size(); ++i) {
      const State& from = static_cast<const GroupConcat&>(other).states_[i];
      State& state = states_[groups[i]];
      state.failed |= from.failed;
      if (from.started && !state.failed) HG_RETURN_IF_ERROR(Append(state, from.text, 1, growth));
    }
    return OkStatus();
  }

  StatusOr<Column> Results(size_t begin, size_t end) const override {
    Column results;
    for (const State& state : std::span(states_).subspan(begin, end - begin)) {
      results.Append(state.failed ? Term{} : results.arena().Make(Kind::kString, state.text));
    }
    return results;
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + text_bytes_; }

 private:
  struct State {
    std::string text;
    bool started = false;
    bool failed = false;
  };

  Status Append(State& state, std::string_view text, uint64_t times, Reservation& growth) {
    constexpr size_t kWorthReserving = 4096;
    const size_t each = text.size() + separator_.size();
    const Int128 added = Int128{times} * each - (state.started ? 0 : separator_.size());
    if (added + state.text.size() > kMaxStringBytes) return StringTooLong();
    if (added >= kWorthReserving) HG_RETURN_IF_ERROR(growth.Grow(static_cast<size_t>(added)));
    const size_t capacity = state.text.capacity();
    for (uint64_t i = 0; i < (each == 0 ? 1 : times); ++i) {
      if (std::exchange(state.started, true)) state.text += separator_;
      state.text += text;
    }
    text_bytes_ += state.text.capacity() - capacity;
    return OkStatus();
  }

  const std::string_view separator_;
  const EvaluationContext& context_;
  std::vector<State> states_;
  size_t text_bytes_ = 0;
};

}  // namespace
}  // namespace expr

std::unique_ptr<Accumulator> Accumulator::Make(const Aggregate& aggregate,
                                               const EvaluationContext& context) {
  switch (aggregate.op) {
    case AggregateOp::kCount:
      return std::make_unique<expr::Count>();
    case AggregateOp::kSum:
    case AggregateOp::kAverage:
      return std::make_unique<expr::Sum>(aggregate.op == AggregateOp::kAverage);
    case AggregateOp::kGroupConcat:
      return std::make_unique<expr::GroupConcat>(aggregate.separator, context);
    default:
      return std::make_unique<expr::Choice>(aggregate.op, context);
  }
}

}  // namespace hopgraph
