#include "server/ask_service.h"

#include <fmt/format.h>

#include "access/session.h"
#include "ask/report.h"
#include "base/text.h"
#include "proto/ask.grpc.pb.h"
#include "server/grpc_calls.h"
#include "server/http_call.h"

namespace hopgraph {
namespace {

constexpr size_t kQuestionFormBytes = size_t{1} << 20;

// Those who may read the same predicates see the same graph, and so share its summary.
StatusOr<ask::Findings> AskAsVisitor(Visit& visit, const ask::Question& question) {
  const auto audience = [&visit]() -> std::string {
    const Rights* rights = visit.session() ? visit.session()->account().rights.get() : nullptr;
    if (rights == nullptr || rights->Allow(kReadRight, kEveryPredicate)) return "*";
    return fmt::format("{}", fmt::join(rights->PredicatesWith(kReadRight), " "));
  };
  visit.Describe("Ask " + question.words);
  return ask::Ask(visit.context(), visit.backend().cluster, visit.gate().summaries(), audience,
                  question);
}

StatusOr<ask::Question> QuestionIn(const Parameters& parameters) {
  ask::Question question{.steps = parameters.All("step")};
  std::string order;
  std::string explore;
  for (const auto& [name, text] : {std::pair("q", &question.words),
                                   {"reading", &question.reading},
                                   {"sort", &question.sort},
                                   {"order", &order},
                                   {"explore", &explore}}) {
    HG_ASSIGN_OR_RETURN(const auto given, parameters.One(name));
    *text = given.value_or("");
  }
  for (const auto& [name, number] :
       {std::pair("limit", &question.limit), {"offset", &question.offset}}) {
    HG_ASSIGN_OR_RETURN(const auto given, parameters.One(name));
    const std::optional<uint64_t> value = given ? ParseWhole<uint64_t>(*given) : *number;
    if (!value) return InvalidArgument("'{}' must be a whole number", name);
    *number = *value;
  }
  question.descending = order == "desc";
  if (!question.descending && !order.empty() && order != "asc") {
    return InvalidArgument("'order' must be asc or desc");
  }
  if (explore == "all") {
    question.explore = ask::Explore::kAll;
  } else if (explore == "false") {
    question.explore = ask::Explore::kNothing;
  } else if (!explore.empty() && explore != "true") {
    return InvalidArgument("'explore' must be true, false or all");
  }
  return question;
}

class KnowledgeService final : public v1::Knowledge::Service {
 public:
  explicit KnowledgeService(GrpcCalls& calls) : calls_(calls) {}

 private:
  grpc::Status Ask(grpc::ServerContext* call, const v1::AskRequest* message,
                   v1::AskReply* reply) override {
    return calls_.Handle(*call, Role::kUser, calls_.query_timeout(), [&](Visit& visit) -> Status {
      if (!v1::AskRequest::Explore_IsValid(message->explore())) {
        return InvalidArgument("'explore' must be QUICK, NOTHING or ALL");
      }
      ask::Question question{.words = message->words(),
                             .reading = message->reading(),
                             .steps = {message->steps().begin(), message->steps().end()},
                             .sort = message->sort(),
                             .descending = message->descending(),
                             .offset = message->offset(),
                             .explore = static_cast<ask::Explore>(message->explore())};
      if (message->has_limit()) question.limit = message->limit();
      HG_ASSIGN_OR_RETURN(const ask::Findings findings, AskAsVisitor(visit, question));
      reply->set_document(message->as_text() ? TextReport(findings) : JsonReport(findings));
      return OkStatus();
    });
  }

  GrpcCalls& calls_;
};

}  // namespace

Status ServeAsk(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "POST"}));
  if (call.request().method == "POST") {
    if (!EqualsIgnoringCase(call.BodyType(), "application/x-www-form-urlencoded")) {
      return HttpError(HttpCode::kUnsupportedMediaType,
                       "the Content-Type must be application/x-www-form-urlencoded");
    }
    HG_ASSIGN_OR_RETURN(const std::string form, call.ReadBody(kQuestionFormBytes));
    HG_RETURN_IF_ERROR(call.parameters().Parse(form));
  }
  HG_ASSIGN_OR_RETURN(const ask::Question question, QuestionIn(call.parameters()));
  HG_RETURN_IF_ERROR(call.Start(call.backend().query_timeout));
  HG_ASSIGN_OR_RETURN(const ask::Findings findings, AskAsVisitor(call.visit(), question));
  call.reply().SetContentType(kJson);
  return call.reply().Write(JsonReport(findings));
}

std::unique_ptr<grpc::Service> MakeKnowledgeService(GrpcCalls& calls) {
  return std::make_unique<KnowledgeService>(calls);
}

}  // namespace hopgraph
