#include "monitor/request_trace.h"

#include <algorithm>

#include "base/context_shelf.h"
#include "monitor/logging.h"
#include "monitor/redaction.h"
#include "monitor/request_monitor.h"

namespace hopgraph {
namespace {

using TraceSeconds = std::chrono::duration<double>;

constexpr size_t kMostTextBytes = 4 << 10;
constexpr size_t kMostPlanBytes = 8 << 10;
constexpr size_t kMostPlans = 5;
// A request may be slow by the sum of its plans, such as those of a DQL query's levels.
constexpr int kPlansPerThreshold = 10;

using TraceShelf = ContextShelf<RequestTrace>;

}  // namespace

RequestTrace::~RequestTrace() {
  if (context_ != nullptr) TraceShelf::Remove(*context_);
}

void RequestTrace::Describe(std::string_view text) {
  text_ = text.substr(0, kMostTextBytes);
  text_is_whole_ = text.size() <= kMostTextBytes;
}

void RequestTrace::Attach(const RequestContext& context, std::string_view user) {
  context_ = &context;
  user_ = user;
  TraceShelf::Put(context, *this);
}

void RequestTrace::Finish(const Status& outcome) {
  if (std::exchange(finished_, true) || kind_ == RequestKind::kProbe) return;
  const Clock::duration took = Clock::now() - start_;
  // The other kinds take as long as their data is large.
  const bool slow = kind_ <= RequestKind::kCommit && context_ != nullptr && monitor_.IsSlow(took);
  monitor_.Record(kind_, outcome, took, context_, slow);
  if (slow) LogAsSlow(outcome, took);
}

void RequestTrace::NoteUpdate(const RequestContext& context) {
  RequestTrace* const trace = TraceShelf::Find(context);
  if (trace == nullptr) return;
  const std::lock_guard lock(trace->mutex_);
  if (trace->kind_ == RequestKind::kSparqlQuery) trace->kind_ = RequestKind::kSparqlUpdate;
  if (trace->kind_ == RequestKind::kDqlQuery) trace->kind_ = RequestKind::kDqlMutation;
}

void RequestTrace::NotePlan(const RequestContext& context, Clock::duration took,
                            absl::FunctionRef<std::string()> describe) {
  RequestTrace* const trace = TraceShelf::Find(context);
  if (trace == nullptr || !trace->monitor_.IsSlow(took * kPlansPerThreshold)) return;
  std::string text = RedactPlan(describe());
  if (text.size() > kMostPlanBytes) text.replace(kMostPlanBytes, std::string::npos, "…\n");
  const std::lock_guard lock(trace->mutex_);
  std::vector<Plan>& plans = trace->plans_;
  plans.insert(std::ranges::upper_bound(plans, took, std::greater(), &Plan::took),
               {took, std::move(text)});
  if (plans.size() > kMostPlans) plans.pop_back();
}

void RequestTrace::LogAsSlow(const Status& outcome, Clock::duration took) {
  const bool is_query = kind_ == RequestKind::kSparqlQuery || kind_ == RequestKind::kDqlQuery;
  // Only a plan or a success shows that the text was well-formed.
  const bool parsed = outcome.ok() || !plans_.empty();
  std::string text;
  if (is_query && parsed && text_is_whole_) {
    text = RedactQuery(text_);
  } else {
    text = BeforeSecrets(text_);
    if (text.size() < text_.size() || !text_is_whole_) text += "…";
  }
  std::string plans;
  for (const Plan& plan : plans_) {
    plans += fmt::format("{:.6f} s\n{}", TraceSeconds(plan.took).count(), plan.text);
  }
  // The error's message is left out, as it may quote a value.
  const LogField fields[] = {
      {"kind", std::string(NameOf(kind_))},
      {"outcome", std::string(OutcomeName(outcome))},
      {"seconds", TraceSeconds(took).count()},
      {"namespace", uint64_t{context_->space()}},
      {"user", std::string(user_)},
      {"hops", context_->hop_calls()},
      {"calls", context_->total_calls()},
      {"text", std::move(text)},
      {"plans", std::move(plans)},
  };
  LogWarning("slow query", fields);
}

}  // namespace hopgraph
