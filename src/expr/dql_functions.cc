// The functions of plan/functions.h that make up DQL's dialect.
#include <unicode/coll.h>

#include <array>
#include <memory>
#include <utility>

#include "catalog/big_float.h"
#include "catalog/conversion.h"
#include "catalog/password.h"
#include "expr/dql_values.h"
#include "expr/function.h"
#include "plan/functions.h"
#include "term/facets.h"
#include "term/literal.h"
#include "term/uid.h"

namespace hopgraph::expr {
namespace {

Term FacetValue(Row row, Workspace& work) {
  return IsString(row[1]) ? FindFacet(row[0], row[1].text().value(), work.arena) : Term{};
}

Term Converted(Row row, Workspace& work) {
  constexpr auto kLast = static_cast<uint64_t>(ValueType::kBinary);
  const auto number = static_cast<uint64_t>(row[1].signed_value());
  if (!row[0].bound() || row[1].kind != Kind::kInteger || number > kLast) return {};
  const auto type = static_cast<ValueType>(number);
  // A read never hashes: the result would differ every time.
  if (type == ValueType::kPassword && TypeOf(row[0]) != type) return {};
  return hopgraph::Convert(row[0], type, work.arena).value_or(Term{});
}

Term OrderTerm(std::partial_ordering order) {
  if (order == std::partial_ordering::unordered) return {};
  return Term::Integer(static_cast<int>(order > 0) - static_cast<int>(order < 0));
}

Term ComparedValues(Row row, Workspace& work) {
  return OrderTerm(CompareDqlValues(row[0], row[1], work.arena));
}
Term ComparedPayloads(Term a, Term b) { return OrderTerm(a.payload <=> b.payload); }
Term ComparedDoubles(Term a, Term b) { return OrderTerm(a.double_value() <=> b.double_value()); }
Term ComparedTexts(Term a, Term b) { return OrderTerm(a.text().value() <=> b.text().value()); }

StatusOr<Operand> CompareColumns(const Call& call) {
  const Operand& a = call.arguments[0];
  std::array operands = {a, call.arguments[1]};
  const Kind kind = a.kind();
  const bool plain = kind > Kind::kNode && !HasText(kind);
  if (plain && operands[1].constant() && operands[1].kind() == Kind::kString) {
    TextArena arena;
    const Term b = hopgraph::Convert(operands[1][0], TypeOf(a[0]), arena).value_or(Term{});
    operands[1] = Operand::Constant(OwnedTerm(b));
  }
  const Call converted{operands, call.size, call.rows};
  if (IsString({kind}) && IsString({operands[1].kind()})) return Inlined<ComparedTexts>(converted);
  if (!plain || kind != operands[1].kind()) return PerRow<ComparedValues>(converted);
  return kind == Kind::kDouble ? Inlined<ComparedDoubles>(converted)
                               : Inlined<ComparedPayloads>(converted);
}

// Makes sort keys by the rules of the language that it was last asked for.
class Collation {
 public:
  Term Key(std::string_view text, std::string_view language, Workspace& work) {
    if (language != language_) Open(language);
    if (!collator_) return work.String(text);
    const auto wide = icu::UnicodeString::fromUTF8(text);
    const auto write = [&] {
      return static_cast<size_t>(
          collator_->getSortKey(wide, key_.data(), static_cast<int32_t>(key_.size())));
    };
    size_t size = write();
    if (size > key_.size()) {
      key_.resize(size * 2);
      size = write();
    }
    return work.String({reinterpret_cast<const char*>(key_.data()), size});
  }

 private:
  void Open(std::string_view language) {
    language_ = language;
    collator_.reset();
    if (language.empty()) return;
    UErrorCode error = U_ZERO_ERROR;
    const icu::Locale locale = icu::Locale::forLanguageTag(language, error);
    collator_.reset(icu::Collator::createInstance(locale, error));
  }

  std::string language_;
  std::unique_ptr<icu::Collator> collator_;  // Null to sort by bytes.
  std::vector<uint8_t> key_;
};

Term SortKeyOf(Row row, Collation& collation, Workspace& work) {
  const Term value = row[0];
  if (value.kind == Kind::kNode) return {Kind::kInteger, UidOfNode(value.payload)};
  if (!value.is_literal()) return value;
  const ValueType type = TypeOf(value);
  if (type == ValueType::kPassword) return {};
  if (type == ValueType::kBigFloat) {
    const std::optional<std::string> key = BigFloat::SortKey(value.text().value());
    return key ? work.String(*key) : Term{};
  }
  if (type != ValueType::kString && type != ValueType::kDefault) {
    return hopgraph::Convert(value, type, work.arena).value_or(Term{});
  }
  const std::string_view language = IsString(row[1]) ? row[1].text().value() : "";
  if (language.empty() && value.kind == Kind::kString) return value;
  return collation.Key(value.text().value(), language, work);
}

StatusOr<Operand> SortKeys(const Call& call) {
  const Operand& language = call.arguments[1];
  const Kind kind = call.arguments[0].kind();
  const bool by_bytes =
      language.constant() && IsString(language[0]) && language[0].text().value().empty();
  if (kind == Kind::kInteger || kind == Kind::kDouble || kind == Kind::kDateTime ||
      (kind == Kind::kString && by_bytes)) {
    return call.arguments[0];
  }
  if (kind == Kind::kNode) {
    Buffer<uint64_t> uids;
    uids.append(call.arguments[0].column().payloads());
    for (uint64_t& uid : uids) uid = UidOfNode(uid);
    if (uids.size() == call.size) return Operand(Column(Kind::kInteger, std::move(uids)));
  }
  Collation collation;
  return MapRows(call, [&](Row row, Workspace& work) { return SortKeyOf(row, collation, work); });
}

StatusOr<Operand> CheckPasswords(const Call& call) {
  return MapRows(call, [&call](Row row, Workspace& work) -> Term {
    if (!row[0].bound() || !IsString(row[1])) return {};
    if (TypeOf(row[0]) != ValueType::kPassword) return Term::Boolean(false);
    work.failure = call.rows.evaluation.context.request.Check();
    return Term::Boolean(PasswordMatches(row[0].text().value(), row[1].text().value()));
  });
}

Term ComesAfter(Term a, Term b) {
  if (a.kind != Kind::kNode || b.kind != Kind::kNode) return {};
  return Term::Boolean(UidOfNode(a.payload) > UidOfNode(b.payload));
}

StatusOr<Operand> NodesBetween(const Call& call) {
  Buffer<uint64_t> within(call.size);
  for (size_t row = 0; row < call.size; ++row) {
    const Term term = call.arguments[0][row];
    within[row] = static_cast<uint64_t>(term.kind == Kind::kNode &&
                                        call.arguments[1][row].payload <= term.payload &&
                                        term.payload <= call.arguments[2][row].payload);
  }
  return Operand(Column(Kind::kBoolean, std::move(within)));
}

// Fills a typed column with `step(a, b, payload)`. Gives nothing if a step returns false.
template <class Step>
std::optional<Operand> TypedRows(const Call& call, Kind result, Step step) {
  const Operand& a = call.arguments[1];
  const Operand& b = call.arguments.back();
  const uint64_t* const first = a.column().payloads().data();
  const uint64_t* const second = b.column().payloads().data();
  const Kind first_kind = a.kind();
  const Kind second_kind = b.kind();
  const size_t first_mask = a.mask();
  const size_t second_mask = b.mask();
  Buffer<uint64_t> payloads(call.size);
  bool defined = true;
  for (size_t row = 0; row < payloads.size(); ++row) {
    defined &= step(Term{first_kind, first[row & first_mask]},
                    Term{second_kind, second[row & second_mask]}, payloads[row]);
  }
  if (!defined) return std::nullopt;
  return Operand(Column(result, std::move(payloads)));
}

template <class Real>
Real AsReal(Term number) {
  return number.kind == Kind::kDouble ? number.double_value()
                                      : static_cast<Real>(number.signed_value());
}

// For one or two columns of integers or doubles.
template <MathOp kOp>
std::optional<Operand> TypedMath(const Call& call) {
  if constexpr (IsComparison(kOp)) {
    return TypedRows(call, Kind::kBoolean, [](Term a, Term b, uint64_t& payload) {
      payload = Holds(kOp, AsReal<long double>(a) <=> AsReal<long double>(b));
      return true;
    });
  } else {
    if (!IsReal(kOp) && call.arguments[1].kind() == Kind::kInteger &&
        call.arguments.back().kind() == Kind::kInteger) {
      return TypedRows(call, Kind::kInteger, [](Term a, Term b, uint64_t& payload) {
        int64_t result = 0;
        const bool defined = IntegerStep(kOp, a.signed_value(), b.signed_value(), result);
        payload = Term::Integer(result).payload;
        return defined;
      });
    }
    return TypedRows(call, Kind::kDouble, [](Term a, Term b, uint64_t& payload) {
      double result = 0;
      const bool defined = DoubleStep(kOp, AsReal<double>(a), AsReal<double>(b), result);
      payload = Term::Double(result).payload;
      return defined;
    });
  }
}

template <size_t... kOps>
std::optional<Operand> TypedMath(MathOp op, const Call& call,
                                 std::index_sequence<kOps...> /*ops*/) {
  static constexpr std::array kLoops = {&TypedMath<static_cast<MathOp>(kOps)>...};
  return kLoops[static_cast<size_t>(op)](call);
}

StatusOr<Operand> MathColumns(const Call& call) {
  const Operand& name = call.arguments[0];
  const std::span<const Operand> operands = call.arguments.subspan(1);
  const auto op = name.constant() && IsString(name[0])
                      ? FindMathOp(name[0].text().value(), operands.size())
                      : std::nullopt;
  if (!op) {
    return InvalidArgument("math has no operator {} of {} operands", ToString(name[0]),
                           operands.size());
  }
  const auto is_typed = [](const Operand& operand) {
    return operand.kind() == Kind::kInteger || operand.kind() == Kind::kDouble;
  };
  if (*op < MathOp::kSince && std::ranges::all_of(operands, is_typed)) {
    constexpr auto kTypedOps = std::make_index_sequence<static_cast<size_t>(MathOp::kSince)>();
    if (std::optional<Operand> result = TypedMath(*op, call, kTypedOps)) return *std::move(result);
  }
  const auto step = [&](Row row, Workspace& work) -> Term {
    std::array<Term, 3> terms;
    for (size_t i = 0; i < operands.size(); ++i) {
      terms[i] = row[i + 1];
      if (!terms[i].bound()) return {};
    }
    const StatusOr<Term> result = ApplyMath(*op, {terms.data(), operands.size()}, work.arena);
    if (result.ok()) return *result;
    work.failure = result.status();
    return {};
  };
  const bool costly = std::ranges::any_of(operands, [](const Operand& operand) {
    return (operand.column().kinds() & KindBit(Kind::kTyped)) != 0;
  });
  return MapRows(call, step, costly ? Repeats::kReuse : Repeats::kCompute);
}

}  // namespace

Kernel DqlKernel(std::string_view iri, size_t arguments) {
  if (iri == function::kMath && arguments > 0) return MathColumns;
  if (iri == function::kNodeBetween && arguments == 3) return NodesBetween;
  if (arguments != 2) return {};
  if (iri == function::kFacet) return PerRow<FacetValue>;
  if (iri == function::kConvert) return PerRow<Converted>;
  if (iri == function::kCompare) return CompareColumns;
  if (iri == function::kSortKey) return SortKeys;
  if (iri == function::kCheckPassword) return CheckPasswords;
  if (iri == function::kAfter) return Inlined<ComesAfter>;
  return {};
}

}  // namespace hopgraph::expr
