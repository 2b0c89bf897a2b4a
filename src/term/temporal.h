// The dates, times and durations of XML Schema 1.1.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "term/term.h"
#include "term/text_arena.h"

namespace hopgraph {

using Int128 = __int128_t;

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kAttosecondsPerSecond = 1'000'000'000'000'000'000;

enum class MomentType : uint8_t { kDateTime, kDate, kTime, kYearMonth, kYear };

// A value with fewer fields than a dateTime is its first instant; a time lies on 1970-01-01.
struct Moment {
  int64_t seconds = 0;  // Since 1970, on the clock of its own zone.
  int64_t attoseconds = 0;
  std::optional<int16_t> zone;  // In minutes east of UTC.
  MomentType type = MomentType::kDateTime;

  // In attoseconds since 1970, taking UTC for a missing zone.
  Int128 Instant() const {
    return Int128{seconds - int64_t{zone.value_or(0)} * 60} * kAttosecondsPerSecond + attoseconds;
  }
};

enum class DurationType : uint8_t { kAny, kDayTime, kYearMonth };

// The two parts never have opposite signs.
struct Duration {
  Int128 attoseconds = 0;
  int64_t months = 0;
  DurationType type = DurationType::kAny;
};

struct CivilDate {
  int64_t year;
  int month;
  int day;
};

// `divisor` must be positive.
template <class T>
constexpr T FloorDivide(T value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

CivilDate DateOf(const Moment& moment);
inline int64_t SecondOfDay(const Moment& moment) {
  return moment.seconds - FloorDivide(moment.seconds, kSecondsPerDay) * kSecondsPerDay;
}

// `term` must be a kDateTime or a kDate.
inline Moment MomentOf(Term term) {
  constexpr int64_t kMillion = 1'000'000;
  const int64_t value = term.signed_value();
  if (term.kind == Kind::kDate) {
    return {.seconds = value * kSecondsPerDay, .type = MomentType::kDate};
  }
  const int64_t micros = (value % kMillion + kMillion) % kMillion;
  return {.seconds = FloorDivide(value, kMillion),
          .attoseconds = micros * (kAttosecondsPerSecond / kMillion),
          .zone = 0};
}

// By name within XML Schema's namespace.
std::optional<MomentType> FindMomentType(std::string_view name);
std::optional<DurationType> FindDurationType(std::string_view name);

std::optional<Moment> ParseMoment(std::string_view text, MomentType type);
std::optional<Duration> ParseDuration(std::string_view text, DurationType type);

// The canonical literal, or unbound if there is no value.
Term ToTerm(const std::optional<Moment>& moment, TextArena& arena);
Term ToTerm(const std::optional<Duration>& duration, TextArena& arena);
// "Z", "-08:00", or "" without a zone.
Term ZoneText(const Moment& moment, TextArena& arena);

// As XPath casts.
std::optional<Moment> Convert(Moment moment, MomentType type);
Duration Convert(Duration duration, DurationType type);

// Unordered if only one has a zone and some zone would change the answer.
std::partial_ordering Compare(const Moment& a, const Moment& b);
// Unordered if the months and the seconds disagree.
std::partial_ordering Compare(const Duration& a, const Duration& b);

// Each gives nothing if the result is out of range or XPath does not define it.
std::optional<Moment> Add(const Moment& moment, const Duration& duration);
std::optional<Duration> Add(const Duration& a, const Duration& b);
std::optional<Duration> Subtract(const Moment& a, const Moment& b);

}  // namespace hopgraph
