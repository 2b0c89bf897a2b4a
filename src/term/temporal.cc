#include "term/temporal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <iterator>

#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

namespace chrono = std::chrono;

// In the order of their enums.
constexpr std::array<std::string_view, 5> kMomentNames = {"dateTime", "date", "time", "gYearMonth",
                                                          "gYear"};
constexpr std::array<std::string_view, 3> kDurationNames = {"duration", "dayTimeDuration",
                                                            "yearMonthDuration"};

// The calendar repeats every era, which takes std::chrono past its 16-bit years.
constexpr int64_t kYearsPerEra = 400;
constexpr int64_t kDaysPerEra = 146'097;
constexpr int64_t kMaxYear = 99'999'999'999;
constexpr int64_t kMaxSeconds = kMaxYear * 366 * kSecondsPerDay;
constexpr size_t kAttosecondDigits = 18;
constexpr int64_t kMaxZone = int64_t{14} * 60;

template <class Enum, size_t N>
std::optional<Enum> FindName(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

chrono::year_month WithinEra(int64_t year, int month) {
  return chrono::year(static_cast<int>(year % kYearsPerEra)) / month;
}

int DaysInMonth(int64_t year, int month) {
  return static_cast<int>(static_cast<unsigned>((WithinEra(year, month) / chrono::last).day()));
}

int64_t SecondsAt(const CivilDate& date) {
  const chrono::sys_days day(WithinEra(date.year, date.month) / date.day);
  return (day.time_since_epoch().count() + date.year / kYearsPerEra * kDaysPerEra) * kSecondsPerDay;
}

bool InRange(const Duration& duration) {
  constexpr Int128 kLimit = Int128{kMaxSeconds} * kAttosecondsPerSecond;
  return duration.attoseconds <= kLimit && duration.attoseconds >= -kLimit &&
         std::abs(duration.months) <= kMaxYear * 12;
}

// Reads a text from left to right and remembers whether anything was amiss.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool succeeded() const { return ok_ && done(); }
  void Require(bool condition) { ok_ = ok_ && condition; }
  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  size_t CountDigits() const {
    return std::ranges::find_if(rest_, [](char c) { return c < '0' || c > '9'; }) - rest_.begin();
  }
  // The character after the next run of digits.
  char AfterDigits() const { return CountDigits() < rest_.size() ? rest_[CountDigits()] : '\0'; }
  int64_t Integer() {
    const size_t digits = CountDigits();
    Require(digits > 0 && digits <= kAttosecondDigits);
    return Read(digits);
  }
  int TwoDigits(int min, int max) {
    Require(CountDigits() == 2);
    const auto value = static_cast<int>(Read(std::min<size_t>(CountDigits(), 2)));
    Require(value >= min && value <= max);
    return std::clamp(value, min, max);
  }
  int Field(char separator, int min, int max) {
    Require(Take(separator));
    return TwoDigits(min, max);
  }
  int64_t Attoseconds() {
    if (!Take('.')) return 0;
    const size_t digits = CountDigits();
    Require(digits > 0);
    int64_t value = Read(digits);
    for (size_t i = digits; i < kAttosecondDigits; ++i) value *= 10;
    return value;
  }

 private:
  // Takes all the digits and returns the value of the first kAttosecondDigits.
  int64_t Read(size_t digits) {
    int64_t value = 0;
    for (const char c : rest_.substr(0, std::min<size_t>(digits, kAttosecondDigits))) {
      value = value * 10 + (c - '0');
    }
    rest_.remove_prefix(digits);
    return value;
  }

  std::string_view rest_;
  bool ok_ = true;
};

int64_t ScanDate(Scanner& in, MomentType type) {
  const bool negative = in.Take('-');
  const size_t digits = in.CountDigits();
  in.Require(digits == 4 || (digits > 4 && !in.Take('0')));
  const int64_t year = in.Integer();
  in.Require(year <= kMaxYear);
  CivilDate date{std::min(year, kMaxYear) * (negative ? -1 : 1), 1, 1};
  if (type != MomentType::kYear) date.month = in.Field('-', 1, 12);
  if (type <= MomentType::kDate) date.day = in.Field('-', 1, DaysInMonth(date.year, date.month));
  return SecondsAt(date);
}

void ScanTime(Scanner& in, Moment& moment) {
  int64_t seconds = int64_t{in.TwoDigits(0, 24)} * 3600;
  seconds += int64_t{in.Field(':', 0, 59)} * 60;
  seconds += in.Field(':', 0, 59);
  moment.attoseconds = in.Attoseconds();
  in.Require(seconds < kSecondsPerDay || (seconds == kSecondsPerDay && moment.attoseconds == 0));
  moment.seconds += moment.type == MomentType::kTime ? seconds % kSecondsPerDay : seconds;
}

int16_t ScanZone(Scanner& in) {
  if (in.Take('Z')) return 0;
  const bool west = in.Take('-');
  in.Require(west || in.Take('+'));
  // As far as RFC 3339 goes, which DQL follows. XML Schema stops at kMaxZone.
  int minutes = in.TwoDigits(0, 23) * 60;
  minutes += in.Field(':', 0, 59);

  return static_cast<int16_t>(west ? -minutes : minutes);
}

class Printer {
 public:
  template <class... Args>
  void operator()(fmt::format_string<const Args&...> format, const Args&... args) {
    fmt::vformat_to(std::back_inserter(text_), format, fmt::make_format_args(args...));
  }
  void Fraction(int64_t attoseconds) {
    if (attoseconds == 0) return;
    (*this)(".{:018}", attoseconds);
    while (text().ends_with('0')) text_.resize(text_.size() - 1);
  }
  void Zone(std::optional<int16_t> zone) {
    if (zone == 0) {
      (*this)("Z");
    } else if (zone) {
      (*this)("{}{:02}:{:02}", *zone < 0 ? '-' : '+', std::abs(*zone) / 60, std::abs(*zone) % 60);
    }
  }
  void Part(int64_t amount, char unit) {
    if (amount != 0) (*this)("{}{}", amount, unit);
  }
  std::string_view text() const { return {text_.data(), text_.size()}; }
  Term Literal(std::string_view datatype_name, TextArena& arena) {
    const size_t size = text_.size();
    text_.append(xsd::kPrefix);
    text_.append(datatype_name);
    return MakeLiteral(text().substr(0, size), text().substr(size), arena);
  }

 private:
  fmt::memory_buffer text_;
};

}  // namespace

CivilDate DateOf(const Moment& moment) {
  const int64_t days = FloorDivide(moment.seconds, kSecondsPerDay);
  const chrono::year_month_day date{chrono::sys_days(chrono::days(days % kDaysPerEra))};
  return {static_cast<int>(date.year()) + days / kDaysPerEra * kYearsPerEra,
          static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::optional<MomentType> FindMomentType(std::string_view name) {
  return FindName<MomentType>(kMomentNames, name);
}

std::optional<DurationType> FindDurationType(std::string_view name) {
  return FindName<DurationType>(kDurationNames, name);
}

std::optional<Moment> ParseMoment(std::string_view text, MomentType type) {
  Scanner in(text);
  Moment moment{.type = type};
  if (type != MomentType::kTime) moment.seconds = ScanDate(in, type);
  if (type == MomentType::kDateTime) in.Require(in.Take('T'));
  if (type == MomentType::kDateTime || type == MomentType::kTime) ScanTime(in, moment);
  if (!in.done()) moment.zone = ScanZone(in);
  if (!in.succeeded()) return std::nullopt;
  return moment;
}

std::optional<Duration> ParseDuration(std::string_view text, DurationType type) {
  Scanner in(text);
  const int sign = in.Take('-') ? -1 : 1;
  in.Require(in.Take('P') && !in.done());
  const auto part = [&in](char unit) -> Int128 {
    if (in.AfterDigits() != unit) return 0;
    const int64_t amount = in.Integer();
    in.Take(unit);
    return amount;
  };
  Int128 months = 0;
  Int128 seconds = 0;
  int64_t attoseconds = 0;
  if (type != DurationType::kDayTime) {
    months = part('Y') * 12;
    months += part('M');
  }
  if (type != DurationType::kYearMonth) {
    seconds = part('D') * kSecondsPerDay;
    if (in.Take('T')) {
      in.Require(!in.done());
      seconds += part('H') * 3600;
      seconds += part('M') * 60;
      if (!in.done()) {
        seconds += in.Integer();
        attoseconds = in.Attoseconds();
        in.Require(in.Take('S'));
      }
    }
  }
  if (!in.succeeded() || seconds >= kMaxSeconds || months / 12 >= kMaxYear) return std::nullopt;
  return Duration{sign * (seconds * kAttosecondsPerSecond + attoseconds),
                  sign * static_cast<int64_t>(months), type};
}

Term ToTerm(const std::optional<Moment>& moment, TextArena& arena) {
  if (!moment) return {};
  const MomentType type = moment->type;
  Printer print;
  if (type != MomentType::kTime) {
    const CivilDate date = DateOf(*moment);
    print("{:0{}}", date.year, date.year < 0 ? 5 : 4);
    if (type != MomentType::kYear) print("-{:02}", date.month);
    if (type <= MomentType::kDate) print("-{:02}", date.day);
  }
  if (type == MomentType::kDateTime) print("T");
  if (type == MomentType::kDateTime || type == MomentType::kTime) {
    const int64_t second = SecondOfDay(*moment);
    print("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
    print.Fraction(moment->attoseconds);
  }
  print.Zone(moment->zone);
  return print.Literal(kMomentNames[static_cast<size_t>(type)], arena);
}

Term ToTerm(const std::optional<Duration>& duration, TextArena& arena) {
  if (!duration) return {};
  const int sign = duration->months < 0 || duration->attoseconds < 0 ? -1 : 1;
  const int64_t months = sign * duration->months;
  const auto seconds = static_cast<int64_t>(sign * duration->attoseconds / kAttosecondsPerSecond);
  const auto fraction = static_cast<int64_t>(sign * duration->attoseconds % kAttosecondsPerSecond);
  Printer print;
  print("{}P", sign < 0 ? "-" : "");
  print.Part(months / 12, 'Y');
  print.Part(months % 12, 'M');
  print.Part(seconds / kSecondsPerDay, 'D');
  if (seconds % kSecondsPerDay != 0 || fraction != 0) print("T");
  print.Part(seconds / 3600 % 24, 'H');
  print.Part(seconds / 60 % 60, 'M');
  if (seconds % 60 != 0 || fraction != 0) {
    print("{}", seconds % 60);
    print.Fraction(fraction);
    print("S");
  }
  if (print.text() == "P") {
    print("{}", duration->type == DurationType::kYearMonth ? "0M" : "T0S");
  }
  return print.Literal(kDurationNames[static_cast<size_t>(duration->type)], arena);
}

Term ZoneText(const Moment& moment, TextArena& arena) {
  Printer print;
  print.Zone(moment.zone);
  return arena.Make(Kind::kString, print.text());
}

std::optional<Moment> Convert(Moment moment, MomentType type) {
  if (moment.type == type) return moment;
  if (moment.type > MomentType::kDate) return std::nullopt;
  if (type == MomentType::kTime) {
    if (moment.type != MomentType::kDateTime) return std::nullopt;
    moment.seconds = SecondOfDay(moment);
  } else {
    CivilDate date = DateOf(moment);
    if (type >= MomentType::kYearMonth) date.day = 1;
    if (type == MomentType::kYear) date.month = 1;
    moment.seconds = SecondsAt(date);
    moment.attoseconds = 0;
  }
  moment.type = type;
  return moment;
}

Duration Convert(Duration duration, DurationType type) {
  if (type == DurationType::kDayTime) duration.months = 0;
  if (type == DurationType::kYearMonth) duration.attoseconds = 0;
  duration.type = type;
  return duration;
}

std::partial_ordering Compare(const Moment& a, const Moment& b) {
  constexpr Int128 kDoubt = Int128{kMaxZone} * 60 * kAttosecondsPerSecond;
  const Int128 difference = a.Instant() - b.Instant();
  if (a.zone.has_value() != b.zone.has_value() && difference >= -kDoubt && difference <= kDoubt) {
    return std::partial_ordering::unordered;
  }
  return difference <=> 0;
}

std::partial_ordering Compare(const Duration& a, const Duration& b) {
  const auto months = a.months <=> b.months;
  const auto seconds = a.attoseconds <=> b.attoseconds;
  if (months == 0) return seconds;
  if (seconds == 0 || seconds == months) return months;
  return std::partial_ordering::unordered;
}

std::optional<Moment> Add(const Moment& moment, const Duration& duration) {
  if (moment.type > MomentType::kTime) return std::nullopt;
  if (moment.type == MomentType::kTime && duration.months != 0) return std::nullopt;
  CivilDate date = DateOf(moment);
  const int64_t months = date.year * 12 + date.month - 1 + duration.months;
  date.year = FloorDivide(months, 12);
  if (std::abs(date.year) > kMaxYear) return std::nullopt;
  date.month = static_cast<int>(months - date.year * 12) + 1;
  date.day = std::min(date.day, DaysInMonth(date.year, date.month));

  const Int128 offset = duration.attoseconds + moment.attoseconds;
  const Int128 seconds = FloorDivide(offset, kAttosecondsPerSecond);
  const Moment sum{.seconds = SecondsAt(date) + SecondOfDay(moment) + static_cast<int64_t>(seconds),
                   .attoseconds = static_cast<int64_t>(offset - seconds * kAttosecondsPerSecond),
                   .zone = moment.zone};
  if (std::abs(DateOf(sum).year) > kMaxYear) return std::nullopt;
  return Convert(sum, moment.type);
}

std::optional<Duration> Add(const Duration& a, const Duration& b) {
  const Duration sum{a.attoseconds + b.attoseconds, a.months + b.months,
                     a.type == b.type ? a.type : DurationType::kAny};
  const bool opposed =
      (sum.months < 0 && sum.attoseconds > 0) || (sum.months > 0 && sum.attoseconds < 0);
  if (opposed || !InRange(sum)) return std::nullopt;
  return sum;
}

std::optional<Duration> Subtract(const Moment& a, const Moment& b) {
  const Duration difference{a.Instant() - b.Instant(), 0, DurationType::kDayTime};
  if (a.type != b.type || a.type > MomentType::kTime || !InRange(difference)) return std::nullopt;
  return difference;
}

}  // namespace hopgraph
