#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <string>

#include "cli/output.h"
#include "cli/text_table.h"
#include "client/open_transaction.h"
#include "server/backend.h"
#include "shell/json_views.h"
#include "shell/prefixes.h"
#include "shell/screen.h"
#include "shell/signals.h"
#include "shell/splitter.h"

namespace hopgraph::shell {

struct Settings {
  std::string format = "table";
  Seconds timeout{0};
  bool timing = false;
  bool pager = false;
  bool records = false;
};

// One run of the shell: what it remembers, and how it runs a statement.
class Session {
 public:
  // `signals` is null unless someone is typing. All must outlive the session.
  Session(const Database& database, MemoryBudget& budget, Output& output,
          const TerminalSignals* signals)
      : database_(database), budget_(budget), output_(output), signals_(signals) {}

  // A request in either language, alone or after EXPLAIN or PROFILE; or ALTER, BEGIN, COMMIT or
  // ROLLBACK.
  Status RunStatement(const Entry& entry);

  // Runs `work` under the timeout and Ctrl-C, and shows what it has written if it succeeds.
  Status Perform(absl::FunctionRef<Status(RequestContext&, Screen&)> work, bool timed = true);
  // Prints a remark, if someone is there to read it.
  void Remark(std::string_view text) const;

  StatusOr<SchemaListing> FetchSchema(RequestContext& context) const;
  // For completion, which must not keep anyone waiting. Empty if it cannot be had quickly.
  const SchemaListing& KnownSchema();
  void ForgetSchema() { known_schema_.reset(); }
  // For what no transaction can hold.
  Status CheckNoTransaction(std::string_view what) const;

  const Database& database() const { return database_; }
  const OpenTransaction* transaction() const { return transaction_.get(); }
  TextLayout layout() const { return {SizeOfScreen().columns, settings.records}; }

  Settings settings;
  Prefixes prefixes;
  sparql::Parameters parameters;
  bool has_set_parameter = false;  // From then on, SPARQL's $name is never a variable.
  bool has_quit = false;

 private:
  Status RunRequest(const Entry& entry, Explain explain);
  Status Answer(RequestContext& context, TextRequest request, Screen& screen);
  StatusOr<sparql::Parameters> ParametersOf(std::string_view text) const;
  Status Alter(const std::string& change);
  Status Begin(bool read_only);
  Status End(bool commits);

  const Database& database_;
  MemoryBudget& budget_;
  Output& output_;
  const TerminalSignals* const signals_;
  std::unique_ptr<OpenTransaction> transaction_;
  std::optional<SchemaListing> known_schema_;
};

}  // namespace hopgraph::shell
