#include "expr/function.h"
#include "expr/value.h"

namespace hopgraph::expr {
namespace {

Term EqualityKey(Row row, Workspace& /*workspace*/) {
  const Value value(row[0]);
  if (const Number* number = value.number()) {
    // Any number may be compared as a float. Adding zero makes -0 and 0 one key.
    return Term::Double(Number::Floating(NumberType::kFloat, ToDouble(*number)).approximate + 0.0);
  }
  if (const Moment* moment = value.moment()) {
    return Term::Integer(static_cast<int64_t>(moment->Instant() / kAttosecondsPerSecond));
  }
  if (const Duration* duration = value.duration()) return Term::Integer(duration->months);
  if (const bool* truth = value.boolean()) return Term::Boolean(*truth);
  return row[0].bound() ? row[0] : Term::Boolean(false);
}

}  // namespace

StatusOr<Operand> EqualityKeys(const Call& call) { return PerRow<EqualityKey>(call); }

}  // namespace hopgraph::expr
