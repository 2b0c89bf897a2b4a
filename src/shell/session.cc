#include "shell/session.h"

#include <algorithm>

#include "base/text.h"
#include "cli/result_sinks.h"
#include "cli/terminal.h"
#include "dql/request_start.h"
#include "dql/scanner.h"
#include "formats/discarding_sink.h"
#include "server/dgraph_protocol.h"
#include "shell/error_place.h"
#include "sparql/lexer.h"

namespace hopgraph::shell {
namespace {

// The text with blanks for its first word, so that what follows keeps its columns.
std::string WithoutFirstWord(std::string text) {
  std::fill_n(text.begin(), dql::Scanner(text).PeekWord().size(), ' ');
  return text;
}

// Without their '$'.
std::vector<std::string> DollarNames(std::string_view text) {
  std::vector<std::string> names;
  if (!dql::StartsAsDql(text)) {
    for (sparql::Lexer in(text, true); !in.At(sparql::TokenType::kEnd); in.Advance()) {
      if (in.At(sparql::TokenType::kParameter)) names.emplace_back(in.token().value);
    }
    return names;
  }
  for (dql::Scanner in(text); !in.AtEnd() && in.ok();) {
    if (in.Take('$')) {
      names.emplace_back(in.PeekWord());
    } else if (in.Peek() == '"') {
      in.Quoted();
    } else {
      in.Advance(1);
    }
  }
  return names;
}

std::string DescribeTime(Seconds time) {
  return time.count() < 1 ? fmt::format("{:.2f} ms", time.count() * 1000)
                          : fmt::format("{:.2f} s", time.count());
}

}  // namespace

Status Session::RunStatement(const Entry& entry) {
  dql::Scanner in(entry.text);
  const bool alters = in.TakeKeyword("ALTER");
  const bool explains = !alters && in.TakeKeyword("EXPLAIN");
  if (alters || explains || in.TakeKeyword("PROFILE")) {
    if (in.AtEnd()) in.FailExpecting(alters ? "a schema" : "a request");
    if (!in.ok()) return WithCaret(in.status(), entry);
    return alters ? WithCaret(Alter(WithoutFirstWord(entry.text)), entry)
                  : RunRequest(entry, explains ? Explain::kPlan : Explain::kProfile);
  }
  const bool begins = in.TakeKeyword("BEGIN");
  const bool commits = !begins && in.TakeKeyword("COMMIT");
  if (!begins && !commits && !in.TakeKeyword("ROLLBACK")) return RunRequest(entry, Explain::kNo);
  const bool read_only = begins && in.TakeKeyword("READ");
  if (read_only && !in.TakeKeyword("ONLY")) in.FailExpecting("ONLY");
  if (!in.AtEnd()) in.FailExpecting("';'");
  if (!in.ok()) return WithCaret(in.status(), entry);
  return begins ? Begin(read_only) : End(commits);
}

Status Session::Perform(absl::FunctionRef<Status(RequestContext&, Screen&)> work, bool timed) {
  const auto start = RequestContext::Clock::now();
  RequestContext context(budget_, DeadlineAfter(settings.timeout));
  Screen screen(output_, settings.pager && signals_ != nullptr);
  std::optional<CancelOnInterrupt> watch;
  if (signals_ != nullptr) watch.emplace(*signals_, context);
  const Status status = work(context, screen);
  watch.reset();
  const Seconds time = RequestContext::Clock::now() - start;
  if (context.stop_token().stop_requested()) {
    PrintNote("");  // After the "^C" that the terminal has echoed.
    if (absl::IsCancelled(status)) return Cancelled("cancelled");
  }
  HG_RETURN_IF_ERROR(status);
  HG_RETURN_IF_ERROR(screen.Show());
  if (signals_ != nullptr) signals_->Discard();
  if (timed && settings.timing) {
    PrintNote(fmt::format("time: {}; calls: {}", DescribeTime(time), DescribeCalls(context)));
  }
  return OkStatus();
}

void Session::Remark(std::string_view text) const {
  if (signals_ != nullptr) PrintNote(text);
}

Status Session::RunRequest(const Entry& entry, Explain explain) {
  const std::string typed = explain == Explain::kNo ? entry.text : WithoutFirstWord(entry.text);
  const bool is_dql = dql::StartsAsDql(typed);
  const std::string text = is_dql ? typed : prefixes.Prologue() + typed;
  TextRequest request{.text = text, .explain = explain};
  HG_ASSIGN_OR_RETURN(request.parameters, ParametersOf(typed));
  const Prefixes before = prefixes;
  // Its own result is shown with its prefixes.
  if (!is_dql && prefixes.Learn(typed)) return OkStatus();
  const Status status = Perform([&](RequestContext& context, Screen& screen) {
    return Answer(context, std::move(request), screen);
  });
  if (absl::IsInvalidArgument(status)) prefixes = before;
  if (explain != Explain::kPlan && !IsQueryText(typed)) ForgetSchema();
  return WithCaret(status, entry, is_dql ? 0 : 1);
}

Status Session::Answer(RequestContext& context, TextRequest request, Screen& screen) {
  const Explain explain = request.explain;
  const bool is_query = IsQueryText(request.text);
  const bool in_table = EqualsIgnoringCase(settings.format, "table");
  const TableStyle style{layout(), std::bind_front(&Prefixes::Abbreviate, &prefixes)};
  HG_ASSIGN_OR_RETURN(
      const auto sink,
      SinkOfFormat(settings.format, std::bind_front(&Screen::Write, &screen), style));
  std::string json;
  const WriteText gather = [&json](std::string_view piece) {
    json += piece;
    return OkStatus();
  };
  HG_ASSIGN_OR_RETURN(const std::string plans,
                      transaction_
                          ? transaction_->Run(context, std::move(request), *sink, gather)
                          : RunText(context, database_, std::move(request), *sink, gather));
  if (!json.empty()) {
    HG_RETURN_IF_ERROR(screen.Write((in_table ? IndentJson(json) : json) + '\n'));
  } else if (!is_query && explain != Explain::kPlan) {
    Remark("done");
  }
  if (explain == Explain::kPlan) return screen.Write(Printable(plans));
  if (explain == Explain::kNo) return OkStatus();
  std::string profile = '\n' + plans;
  if (!settings.timing) profile += "calls: " + DescribeCalls(context);  // Or the timing has them.
  if (profile.ends_with('\n')) profile.pop_back();
  if (in_table || signals_ != nullptr) return screen.Write(Printable(profile) + '\n');
  PrintNote(profile);  // Standard output stays a document that programs can read.
  return OkStatus();
}

StatusOr<sparql::Parameters> Session::ParametersOf(std::string_view text) const {
  sparql::Parameters used;
  if (!has_set_parameter) return used;
  for (const std::string& name : DollarNames(text)) {
    if (const auto found = parameters.find(name); found != parameters.end()) {
      used.insert(*found);
    } else if (!dql::StartsAsDql(text)) {
      // It would be a variable, and so match everything.
      return InvalidArgument("no value is set for ${}", name);
    }
  }
  return used;
}

StatusOr<SchemaListing> Session::FetchSchema(RequestContext& context) const {
  std::string json;
  DiscardingSink no_rows;
  HG_RETURN_IF_ERROR(
      RunText(context, database_, {"schema {}"}, no_rows, [&](std::string_view piece) {
        json += piece;
        return OkStatus();
      }).status());
  return ReadSchemaListing(json);
}

const SchemaListing& Session::KnownSchema() {
  if (!known_schema_) {
    RequestContext context(budget_, DeadlineAfter(std::chrono::seconds(3)));
    known_schema_ = FetchSchema(context).value_or(SchemaListing());
  }
  return *known_schema_;
}

Status Session::CheckNoTransaction(std::string_view what) const {
  if (!transaction_) return OkStatus();
  return FailedPrecondition("{} cannot be part of a transaction; COMMIT or ROLLBACK first", what);
}

Status Session::Alter(const std::string& change) {
  HG_RETURN_IF_ERROR(CheckNoTransaction("ALTER"));
  HG_ASSIGN_OR_RETURN(const DqlAlteration alteration, ParseAlteration(change));
  ForgetSchema();
  return Perform([&](RequestContext& context, Screen&) -> Status {
    HG_RETURN_IF_ERROR(database_.dql->Alter(context, alteration));
    Remark("done");
    return OkStatus();
  });
}

Status Session::Begin(bool read_only) {
  HG_RETURN_IF_ERROR(CheckNoTransaction("BEGIN"));
  return Perform(
      [&](RequestContext& context, Screen&) -> Status {
        HG_ASSIGN_OR_RETURN(transaction_, OpenTransaction::Begin(context, database_, read_only));
        return OkStatus();
      },
      /*timed=*/false);
}

// One that has been aborted stays until here, or the statements after it would commit one by one.
Status Session::End(bool commits) {
  if (!transaction_) return FailedPrecondition("no transaction is open");
  if (!commits) {
    transaction_->Abort();
    Remark(transaction_->aborted() ? "rolled back" : "left; its commit may have taken effect");
    transaction_.reset();
    return OkStatus();
  }
  return Perform([&](RequestContext& context, Screen&) -> Status {
    Status committed = transaction_->Commit(context).status();
    if (committed.ok() || transaction_->aborted()) transaction_.reset();
    if (committed.ok()) Remark("committed");
    if (absl::IsUnknown(committed)) Remark("COMMIT again to learn the outcome");
    return committed;
  });
}

}  // namespace hopgraph::shell
