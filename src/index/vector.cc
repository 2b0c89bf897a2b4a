#include "index/vector.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "term/value_type.h"

namespace hopgraph {
namespace {

constexpr auto kMetricNames =
    std::to_array<std::string_view>({"euclidean", "cosine", "dotproduct"});

// Removes a finite number from the front of `text`.
std::optional<float> TakeFloat(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  float number = 0;
  auto result = std::from_chars(text.begin(), text.end(), number);
  if (result.ec == std::errc::result_out_of_range) {  // What is too small rounds to zero.
    double wide = 0;
    result = std::from_chars(text.begin(), text.end(), wide);
    if (std::abs(wide) > 1) return std::nullopt;
  }
  if (result.ec != std::errc() || !std::isfinite(number)) return std::nullopt;
  text = {result.ptr, text.end()};
  return number;
}

Status ParseVectorInto(std::string_view text, std::vector<float>& vector) {
  vector.clear();
  text = TrimSpace(text);
  if (text.empty()) return OkStatus();
  if (!text.starts_with('[') || !text.ends_with(']')) {
    return InvalidArgument("a vector must be numbers in brackets, such as [0.5, 1]");
  }
  text = TrimSpace(text.substr(1, text.size() - 2));
  if (text.empty()) return OkStatus();
  const bool commas = text.find(',') != std::string_view::npos;
  while (const std::optional<float> number = TakeFloat(text)) {
    if (!text.empty() && !absl::ascii_isspace(text.front()) && text.front() != ',') break;
    text = TrimSpace(text);
    if (commas && !text.empty() && text.front() != ',') break;
    vector.push_back(*number);
    if (text.empty()) return OkStatus();
    if (commas) text = TrimSpace(text.substr(1));
  }
  return InvalidArgument("item {} of the vector is not a finite 32-bit float", vector.size() + 1);
}

// Separate sums let the compiler use vector instructions without reordering additions.
template <class Summand>
double SumOverPairs(std::span<const float> a, std::span<const float> b, Summand summand) {
  std::array<double, 4> sums{};
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += summand(a[i + lane], b[i + lane]);
  }
  for (; i < a.size(); ++i) sums[0] += summand(a[i], b[i]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double DotProduct(std::span<const float> a, std::span<const float> b) {
  return SumOverPairs(a, b, [](double x, double y) { return x * y; });
}

}  // namespace

StatusOr<std::vector<float>> ParseVector(std::string_view text) {
  std::vector<float> vector;
  HG_RETURN_IF_ERROR(ParseVectorInto(text, vector));
  return vector;
}

std::string FormatVector(std::span<const float> vector) {
  return fmt::format("[{}]", fmt::join(vector, ","));
}

bool ReadVector(Term value, std::vector<float>& vector) {
  const bool has_vector =
      value.kind == Kind::kString ||
      (value.kind == Kind::kTyped && value.text().annotation() == datatype::kVector);
  return has_vector && ParseVectorInto(value.text().value(), vector).ok();
}

std::optional<Metric> FindMetric(std::string_view name) {
  const auto* found = std::ranges::find(kMetricNames, name);
  if (found == kMetricNames.end()) return std::nullopt;
  return static_cast<Metric>(found - kMetricNames.begin());
}

double Distance(Metric metric, std::span<const float> a, std::span<const float> b) {
  if (metric == Metric::kEuclidean) {
    return std::sqrt(SumOverPairs(a, b, [](double x, double y) { return (x - y) * (x - y); }));
  }
  if (metric == Metric::kDotProduct) return 0 - DotProduct(a, b);
  const double lengths = std::sqrt(DotProduct(a, a) * DotProduct(b, b));
  return lengths == 0 ? 1 : std::clamp(1 - DotProduct(a, b) / lengths, 0.0, 2.0);
}

}  // namespace hopgraph
