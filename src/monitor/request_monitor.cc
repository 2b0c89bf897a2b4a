#include "monitor/request_monitor.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <array>

#include "monitor/scrape.h"

namespace hopgraph {
namespace {

constexpr std::array kKindNames = {"sparql_query", "sparql_update", "dql_query", "dql_mutation",
                                   "object_read",  "object_write",  "commit",    "alter",
                                   "load",         "export",        "algorithm", "login",
                                   "other"};
static_assert(kKindNames.size() == static_cast<size_t>(RequestKind::kProbe));

enum class Ending : uint8_t {
  kOk,
  kInvalid,
  kDenied,
  kAborted,
  kCancelled,
  kTimeout,
  kExhausted,
  kUnavailable,
  kUnknown,
  kError,
};
constexpr std::array kEndingNames = {"ok",      "invalid",   "denied",      "aborted", "cancelled",
                                     "timeout", "exhausted", "unavailable", "unknown", "error"};

Ending EndingOf(const Status& outcome) {
  using enum absl::StatusCode;
  switch (outcome.code()) {
    case kOk:
      return Ending::kOk;
    case kInvalidArgument:
    case kOutOfRange:
    case kNotFound:
    case kAlreadyExists:
    case kFailedPrecondition:
    case kUnimplemented:
      return Ending::kInvalid;
    case kUnauthenticated:
    case kPermissionDenied:
      return Ending::kDenied;
    case kAborted:
      return Ending::kAborted;
    case kCancelled:
      return Ending::kCancelled;
    case kDeadlineExceeded:
      return Ending::kTimeout;
    case kResourceExhausted:
      return Ending::kExhausted;
    case kUnavailable:
      return Ending::kUnavailable;
    case kUnknown:
      return Ending::kUnknown;
    default:
      return Ending::kError;
  }
}

}  // namespace

// Every series is made at the start, so that recording looks nothing up and a rate sees the first
// error.
struct RequestMonitor::Metrics {
  struct OfKind {
    std::array<prometheus::Counter*, kEndingNames.size()> endings{};
    prometheus::Histogram* seconds = nullptr;
    // These three are null for the kinds that are not queries, updates or commits.
    prometheus::Histogram* hops = nullptr;
    prometheus::Histogram* calls = nullptr;
    prometheus::Counter* slow = nullptr;
  };

  prometheus::Registry registry;
  std::array<OfKind, kKindNames.size()> kinds;
};

RequestMonitor::RequestMonitor(std::chrono::duration<double> slow)
    : slow_(slow), metrics_(std::make_unique<Metrics>()) {
  using Bounds = prometheus::Histogram::BucketBoundaries;
  const Bounds second_bounds = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                0.1,    0.25,    0.5,    1,     2.5,    5,     10,   60,    300};
  const Bounds call_bounds = {0, 1, 2, 3, 4, 6, 8, 16, 32, 64, 256, 1024};
  const auto family = [this](auto builder, const char* name, const char* help) {
    return &builder.Name(name).Help(help).Register(metrics_->registry);
  };
  auto* const endings =
      family(prometheus::BuildCounter(), "hopgraph_requests_total", "Requests that have ended.");
  auto* const seconds = family(prometheus::BuildHistogram(), "hopgraph_request_duration_seconds",
                               "From a request's head to the end of its reply.");
  auto* const hops = family(prometheus::BuildHistogram(), "hopgraph_request_hops",
                            "Hop calls to storage nodes that a request made.");
  auto* const calls = family(prometheus::BuildHistogram(), "hopgraph_request_calls",
                             "All calls to other processes that a request made.");
  auto* const slows = family(prometheus::BuildCounter(), "hopgraph_slow_queries_total",
                             "Requests that took as long as --slow-query.");

  for (size_t kind = 0; kind < kKindNames.size(); ++kind) {
    Metrics::OfKind& of_kind = metrics_->kinds[kind];
    const prometheus::Labels labels = {{"kind", kKindNames[kind]}};
    for (size_t ending = 0; ending < kEndingNames.size(); ++ending) {
      of_kind.endings[ending] =
          &endings->Add({{"kind", kKindNames[kind]}, {"outcome", kEndingNames[ending]}});
    }
    of_kind.seconds = &seconds->Add(labels, second_bounds);
    if (static_cast<RequestKind>(kind) > RequestKind::kCommit) continue;
    of_kind.hops = &hops->Add(labels, call_bounds);
    of_kind.calls = &calls->Add(labels, call_bounds);
    of_kind.slow = &slows->Add(labels);
  }
}

RequestMonitor::~RequestMonitor() = default;

void RequestMonitor::Record(RequestKind kind, const Status& outcome,
                            std::chrono::duration<double> took, const RequestContext* context,
                            bool slow) {
  const Metrics::OfKind& of_kind = metrics_->kinds[static_cast<size_t>(kind)];
  of_kind.endings[static_cast<size_t>(EndingOf(outcome))]->Increment();
  // Quick refusals would make an overloaded server look fast.
  if (context == nullptr && !outcome.ok()) return;
  of_kind.seconds->Observe(took.count());
  if (context == nullptr || of_kind.hops == nullptr) return;
  of_kind.hops->Observe(static_cast<double>(context->hop_calls()));
  of_kind.calls->Observe(static_cast<double>(context->total_calls()));
  if (slow) of_kind.slow->Increment();
}

void RequestMonitor::Collect(Scrape& scrape) const { scrape.Add(metrics_->registry); }

std::string_view NameOf(RequestKind kind) { return kKindNames[static_cast<size_t>(kind)]; }

std::string_view OutcomeName(const Status& outcome) {
  return kEndingNames[static_cast<size_t>(EndingOf(outcome))];
}

}  // namespace hopgraph
