// The comparison operators and IN.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <functional>

#include "expr/node.h"
#include "expr/ordering.h"
#include "expr/promotion.h"

namespace hopgraph::expr {
namespace {

// The kinds whose terms are equal only if they are the same.
constexpr KindSet kNeverValues =
    KindBit(Kind::kNode) | KindBit(Kind::kName) | KindBit(Kind::kLangString);
constexpr KindSet kComparedAsTerms = kNeverValues | KindBit(Kind::kString);

template <class Decode, class Holds>
void ComparePayloads(const Operand& a, const Operand& b, Decode decode, Holds holds,
                     Truths& truths) {
  const size_t rows = truths.size();
  Truth* out = truths.data();
  const uint64_t* left = a.column().payloads().data();
  const uint64_t* right = b.column().payloads().data();
  if (b.constant()) {
    const auto constant = decode(*right);
    for (size_t i = 0; i < rows; ++i) out[i] = TruthOf(holds(decode(left[i]), constant));
  } else {
    for (size_t i = 0; i < rows; ++i) out[i] = TruthOf(holds(decode(left[i]), decode(right[i])));
  }
}

template <class Decode>
void CompareTyped(Op op, const Operand& a, const Operand& b, Decode decode, Truths& truths) {
  switch (op) {
    case Op::kEqual:
      return ComparePayloads(a, b, decode, std::equal_to(), truths);
    case Op::kNotEqual:
      return ComparePayloads(a, b, decode, std::not_equal_to(), truths);
    case Op::kLess:
      return ComparePayloads(a, b, decode, std::less(), truths);
    case Op::kLessOrEqual:
      return ComparePayloads(a, b, decode, std::less_equal(), truths);
    case Op::kGreater:
      return ComparePayloads(a, b, decode, std::greater(), truths);
    default:
      return ComparePayloads(a, b, decode, std::greater_equal(), truths);
  }
}

// Fills `truths` and returns true if the operands suit one of the tight loops.
bool CompareQuickly(Op op, const Operand& a, const Operand& b, Truths& truths) {
  const auto raw = [](uint64_t payload) { return payload; };
  if (const Kind kind = CommonNumberKind(a, b); kind != Kind::kUnbound) {
    const auto left = Promote(a, kind);
    const auto right = Promote(b, kind);
    if (!left || !right) return false;
    const auto real = [](uint64_t payload) { return Term{Kind::kDouble, payload}.double_value(); };
    kind == Kind::kDouble ? CompareTyped(op, *left, *right, real, truths)
                          : CompareTyped(op, *left, *right, raw, truths);
    return true;
  }
  const bool equality = op == Op::kEqual || op == Op::kNotEqual;
  const Kind kind = a.kind() == b.kind() ? a.kind() : Kind::kUnbound;
  if (kind != Kind::kUnbound && !HasText(kind) && (equality || kind != Kind::kNode)) {
    CompareTyped(op, a, b, raw, truths);
    return true;
  }
  if (!equality) {
    if (kind != Kind::kString) return false;
    const auto text = [](uint64_t payload) { return Term{Kind::kString, payload}.text().value(); };
    CompareTyped(op, a, b, text, truths);
    return true;
  }
  const KindSet left = a.column().kinds();
  const KindSet right = b.column().kinds();
  const bool as_terms = (left & ~kNeverValues) == 0 || (right & ~kNeverValues) == 0 ||
                        ((left | right) & ~kComparedAsTerms) == 0;
  if (!as_terms || ((left | right) & KindBit(Kind::kUnbound)) != 0) return false;
  for (size_t row = 0; row < truths.size(); ++row) {
    truths[row] = TruthOf((a[row] == b[row]) == (op == Op::kEqual));
  }
  return true;
}

Truths CompareRows(Op op, const Operand& a, const Operand& b, size_t rows) {
  if (a.constant() && b.constant()) return Truths(rows, Compare(op, Value(a[0]), Value(b[0])));
  if (a.constant()) return CompareRows(Mirrored(op), b, a, rows);
  Truths truths(rows);
  if (CompareQuickly(op, a, b, truths)) return truths;
  if (b.constant()) {
    const Value constant(b[0]);
    for (size_t row = 0; row < rows; ++row) truths[row] = Compare(op, Value(a[row]), constant);
  } else {
    for (size_t row = 0; row < rows; ++row) truths[row] = Compare(op, Value(a[row]), Value(b[row]));
  }
  return truths;
}

// Respells a constant such as 1.0 or 1e3 as the typed term of its value, for the tight loops.
NodePtr Respell(NodePtr node) {
  if (node->constant() == nullptr || node->constant()->kind() != Kind::kTyped) return node;
  const Value value((*node->constant())[0]);
  TextArena arena;
  Term term = value.Canonical(arena);
  if (value.space() == Space::kDateTime && value.moment()->zone) {
    Moment utc = *value.moment();
    utc.seconds -= int64_t{*value.moment()->zone} * 60;
    utc.zone = 0;
    term = ToTerm(utc, arena);
  }
  return HasText(term.kind) ? std::move(node) : MakeConstant(Operand::Constant(OwnedTerm(term)));
}

class Comparison final : public Node {
 public:
  Comparison(Op op, NodePtr left, NodePtr right)
      : op_(op), left_(Respell(std::move(left))), right_(Respell(std::move(right))) {}

  StatusOr<Truths> Test(const Rows& rows) const override {
    HG_ASSIGN_OR_RETURN(const Operand left, left_->Evaluate(rows));
    HG_ASSIGN_OR_RETURN(const Operand right, right_->Evaluate(rows));
    return CompareRows(op_, left, right, rows.size);
  }

 private:
  const Op op_;
  const NodePtr left_;
  const NodePtr right_;
};

Truth Or(Truth a, Truth b) {
  return a == Truth::kTrue || b == Truth::kTrue ? Truth::kTrue : std::max(a, b);
}

// Tells whether a term equals any of some constants, in a time that does not grow with them.
class ConstantSet {
 public:
  // The term's text must outlive the set.
  void Add(Term term) {
    const Value value(term);
    if (!HasKey(value)) {
      terms_.insert(term);
    } else if (IsFloat(value)) {
      floats_[Key(value, true)].push_back(term);
    } else {
      values_[Key(value, false)].push_back(term);
      if (value.number() != nullptr && !value.number()->floating()) {
        as_floats_.insert(Key(value, true));
      }
    }
    if (std::ranges::find(samples_, value.space(), &Value::space) == samples_.end()) {
      samples_.push_back(value);
    }
  }

  Truth Contains(Term term) const {
    if (samples_.empty()) return Truth::kFalse;
    if (term.kind == Kind::kNode && terms_.contains(term)) return Truth::kTrue;
    const Value value(term);
    if (term.bound() && Matches(value)) return Truth::kTrue;
    // Whether a mismatch is an error depends on the two spaces alone, and only these can be one.
    const auto doubtful = [](Space s) { return s == Space::kUnbound || s == Space::kUnknown; };
    for (const Value& sample : samples_) {
      if ((doubtful(sample.space()) || doubtful(value.space())) &&
          Compare(Op::kEqual, value, sample) == Truth::kError) {
        return Truth::kError;
      }
    }
    return Truth::kFalse;
  }

 private:
  using Buckets = absl::flat_hash_map<uint64_t, absl::InlinedVector<Term, 1>>;

  static bool HasKey(const Value& value) {
    return value.space() >= Space::kNumber && value.space() <= Space::kDuration;
  }
  static bool IsFloat(const Value& value) {
    return value.number() != nullptr && value.number()->type == NumberType::kFloat;
  }
  // The same for equal values, with numbers promoted to float or to double.
  static uint64_t Key(const Value& value, bool as_float) {
    if (const Number* number = value.number()) {
      const double real = ToDouble(*number);
      return Term::Double((as_float ? static_cast<float>(real) : real) + 0.0).payload;
    }
    if (value.moment() != nullptr) return static_cast<uint64_t>(value.moment()->Instant());
    if (const Duration* duration = value.duration()) {
      return static_cast<uint64_t>(duration->attoseconds + duration->months);
    }
    return static_cast<uint64_t>(*value.boolean());
  }
  static bool InBucket(const Buckets& buckets, const Value& value, bool as_float) {
    if (buckets.empty()) return false;
    const auto bucket = buckets.find(Key(value, as_float));
    return bucket != buckets.end() && std::ranges::any_of(bucket->second, [&](Term term) {
             return Compare(Op::kEqual, value, Value(term)) == Truth::kTrue;
           });
  }
  bool Matches(const Value& value) const {
    if (!HasKey(value)) return value.term().kind != Kind::kNode && terms_.contains(value.term());
    return InBucket(values_, value, false) || InBucket(floats_, value, true) ||
           (IsFloat(value) && as_floats_.contains(Key(value, true)));
  }

  absl::flat_hash_set<Term, TermHash> terms_;  // Those that equal only themselves.
  Buckets values_;
  Buckets floats_;
  absl::flat_hash_set<uint64_t> as_floats_;  // The integers and decimals, promoted to float.
  std::vector<Value> samples_;               // One of each space.
};

class Membership final : public Node {
 public:
  explicit Membership(Nodes arguments) : arguments_(std::move(arguments)) {
    for (const NodePtr& item : std::span(arguments_).subspan(1)) {
      if (item->constant() != nullptr) {
        constants_.Add((*item->constant())[0]);
      } else {
        others_.push_back(item.get());
      }
    }
  }

  StatusOr<Truths> Test(const Rows& rows) const override {
    HG_ASSIGN_OR_RETURN(const Operand needles, arguments_[0]->Evaluate(rows));
    Truths truths(rows.size);
    for (size_t row = 0; row < rows.size; ++row) truths[row] = constants_.Contains(needles[row]);
    for (const Node* other : others_) {
      HG_ASSIGN_OR_RETURN(const Operand items, other->Evaluate(rows));
      std::ranges::transform(truths, CompareRows(Op::kEqual, needles, items, rows.size),
                             truths.begin(), Or);
    }
    return truths;
  }

 private:
  const Nodes arguments_;
  ConstantSet constants_;
  std::vector<const Node*> others_;
};

}  // namespace

NodePtr MakeComparison(Op op, Nodes arguments) {
  if (op == Op::kIn) return std::make_unique<Membership>(std::move(arguments));
  return std::make_unique<Comparison>(op, std::move(arguments[0]), std::move(arguments[1]));
}

}  // namespace hopgraph::expr
