#include "client/open_transaction.h"

#include "server/backend.h"

namespace hopgraph {
namespace {

Status AlreadyAborted() { return Aborted("the transaction has been aborted"); }

}  // namespace

StatusOr<std::unique_ptr<OpenTransaction>> OpenTransaction::Begin(RequestContext& context,
                                                                  const Database& database,
                                                                  bool read_only) {
  HG_ASSIGN_OR_RETURN(TransactionHandle handle, database.dql->Begin(context, read_only));
  return std::unique_ptr<OpenTransaction>(
      new OpenTransaction(database, context.budget(), std::move(handle), read_only));
}

StatusOr<std::string> OpenTransaction::Run(RequestContext& context, TextRequest request,
                                           ResultSink& sink, const WriteText& write) {
  if (aborted()) return AlreadyAborted();
  if (stage_ == Stage::kCommitSent) {
    return FailedPrecondition(
        "the transaction has been told to commit, and takes no more requests");
  }
  if (request.allow != sparql::Allow::kQuery && !IsQueryText(request.text)) {
    if (read_only_) return InvalidArgument("a read-only transaction takes only queries");
    has_written_ = true;
  }
  request.transaction = handle_;
  StatusOr<std::string> plans = RunText(context, database_, std::move(request), sink, write);
  if (!absl::IsAborted(plans.status()) && !absl::IsUnknown(plans.status())) return plans;
  Abort();
  stage_ = Stage::kLost;
  if (absl::IsAborted(plans.status())) return plans;
  return Aborted("a write got no answer, so the transaction is aborted and nothing is committed");
}

StatusOr<uint64_t> OpenTransaction::Commit(RequestContext& context) {
  if (aborted()) return AlreadyAborted();
  StatusOr<uint64_t> position = database_.dql->Commit(context, handle_);
  if (absl::IsAborted(position.status())) {
    stage_ = Stage::kLost;
  } else if (position.ok() || absl::IsUnknown(position.status())) {
    stage_ = Stage::kCommitSent;
  } else if (stage_ == Stage::kCommitSent) {
    return UnknownOutcome("the outcome of the commit cannot be asked for: {}",
                          Message(position.status()));
  }
  return position;
}

void OpenTransaction::Abort() {
  if (stage_ != Stage::kOpen) return;
  stage_ = Stage::kAbandoned;
  if (!has_written_) return;  // Then the server holds nothing for it.
  RequestContext context(budget_, DeadlineAfter(std::chrono::seconds(2)));
  database_.dql->Abort(context, handle_).IgnoreError();
}

}  // namespace hopgraph
