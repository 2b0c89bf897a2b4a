#include "log/pace.h"

#include <algorithm>

namespace hopgraph {
namespace {

constexpr size_t kPaceSamples = 8;
// A handover costs the open transactions, which a smaller gain is not worth.
constexpr std::chrono::milliseconds kSlowRoundTrip(40);
constexpr int kTimesAsQuick = 4;

}  // namespace

void LogPace::Note(const LogSurvey& survey, std::chrono::microseconds round_trip) {
  samples_.push_back({round_trip, survey.revision, survey.head.index});
  if (samples_.size() > kPaceSamples) samples_.pop_front();
}

std::chrono::microseconds LogPace::round_trip() const {
  if (samples_.size() < kPaceSamples) return {};
  std::deque<Sample> sorted = samples_;
  std::ranges::sort(sorted, {}, &Sample::round_trip);
  return sorted[kPaceSamples * 3 / 4].round_trip;
}

bool LogPace::IsOutpaced(const LogSurvey& survey) const {
  if (samples_.size() < kPaceSamples) return false;
  const auto quickest = std::ranges::min(samples_, {}, &Sample::round_trip).round_trip;
  if (quickest < kSlowRoundTrip) return false;
  return std::ranges::any_of(survey.members, [&](const LogMember& member) {
    // An earlier report might not show that etcd has become slow for all.
    return member.reported_revision > samples_[kPaceSamples / 2].revision &&
           member.durable.index >= samples_.front().head && member.round_trip.count() > 0 &&
           member.round_trip * kTimesAsQuick <= quickest;
  });
}

}  // namespace hopgraph
