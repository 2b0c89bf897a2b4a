// The functions on dates and times.
#include "expr/function.h"

namespace hopgraph::expr {
namespace {

std::optional<Moment> AsMoment(Term term) {
  const Value value(term);
  if (value.moment() == nullptr) return std::nullopt;
  return *value.moment();
}

bool HasField(MomentType type, Op field) {
  switch (type) {
    case MomentType::kDateTime:
      return true;
    case MomentType::kDate:
      return field <= Op::kDay;
    case MomentType::kTime:
      return field >= Op::kHours;
    case MomentType::kYearMonth:
      return field <= Op::kMonth;
    default:
      return field == Op::kYear;
  }
}

template <Op kField>
Term FieldAt(int64_t seconds) {
  const Moment moment{.seconds = seconds};
  if constexpr (kField == Op::kYear) return Term::Integer(DateOf(moment).year);
  if constexpr (kField == Op::kMonth) return Term::Integer(DateOf(moment).month);
  if constexpr (kField == Op::kDay) return Term::Integer(DateOf(moment).day);
  const int64_t minutes = SecondOfDay(moment) / 60;
  return Term::Integer(kField == Op::kHours ? minutes / 60 : minutes % 60);
}

template <Op kField>
Term Field(Term term) {
  if (term.kind == Kind::kDateTime || (term.kind == Kind::kDate && kField <= Op::kDay)) {
    return FieldAt<kField>(MomentOf(term).seconds);
  }
  const auto moment = AsMoment(term);
  return moment && HasField(moment->type, kField) ? FieldAt<kField>(moment->seconds) : Term{};
}

Term Seconds(Row row, Workspace& work) {
  const auto moment = AsMoment(row[0]);
  if (!moment || !HasField(moment->type, Op::kSeconds)) return {};
  const Int128 whole = Int128{SecondOfDay(*moment) % 60} * kAttosecondsPerSecond;
  return ToTerm(Number::Decimal(whole + moment->attoseconds, kMaxScale), work.arena);
}

Term Timezone(Row row, Workspace& work) {
  const auto moment = AsMoment(row[0]);
  if (!moment || !moment->zone) return {};
  return ToTerm(
      Duration{Int128{*moment->zone} * 60 * kAttosecondsPerSecond, 0, DurationType::kDayTime},
      work.arena);
}

Term Tz(Row row, Workspace& work) {
  const auto moment = AsMoment(row[0]);
  return moment ? ZoneText(*moment, work.arena) : Term{};
}

}  // namespace

Kernel DateKernel(Op op) {
  switch (op) {
    case Op::kYear:
      return Inlined<Field<Op::kYear>>;
    case Op::kMonth:
      return Inlined<Field<Op::kMonth>>;
    case Op::kDay:
      return Inlined<Field<Op::kDay>>;
    case Op::kHours:
      return Inlined<Field<Op::kHours>>;
    case Op::kMinutes:
      return Inlined<Field<Op::kMinutes>>;
    case Op::kSeconds:
      return PerRow<Seconds>;
    case Op::kTimezone:
      return PerRow<Timezone>;
    case Op::kTz:
      return PerRow<Tz>;
    default:
      return {};
  }
}

}  // namespace hopgraph::expr
