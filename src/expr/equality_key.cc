#include "expr/function.h"
#include "expr/value.h"

namespace hopgraph::expr {
namespace {

Term FineKey(Term term) {
  if (IsIntegerKind(term.kind)) return Term::Double(static_cast<double>(term.signed_value()));
  if (term.kind == Kind::kDouble) return Term::Double(term.double_value() + 0.0);
  return Value(term).number() != nullptr ? Term() : Term::Boolean(false);
}

Term EqualityKey(Row row, Workspace& /*workspace*/) {
  if (row.size() > 1) return FineKey(row[0]);
  const Value value(row[0]);
  if (const Number* number = value.number()) {
    // Any number may be compared as a float. Adding zero makes -0 and 0 one key.
    return Term::Double(Number::Floating(NumberType::kFloat, ToDouble(*number)).approximate + 0.0);
  }
  if (const Moment* moment = value.moment()) {
    return Term::Integer(static_cast<int64_t>(moment->Instant() / kAttosecondsPerSecond));
  }
  if (const Duration* duration = value.duration()) {
    const auto seconds = static_cast<uint64_t>(duration->attoseconds / kAttosecondsPerSecond);
    return {Kind::kInteger, MixBits(duration->months) ^ seconds};
  }
  if (const bool* truth = value.boolean()) return Term::Boolean(*truth);
  return row[0].bound() ? row[0] : Term::Boolean(false);
}

}  // namespace

StatusOr<Operand> EqualityKeys(const Call& call) { return PerRow<EqualityKey>(call); }

}  // namespace hopgraph::expr
