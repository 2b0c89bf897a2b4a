#include "shell/shell.h"

#include <array>
#include <clocale>
#include <cstdlib>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/result_sinks.h"
#include "cli/terminal.h"
#include "formats/discarding_sink.h"
#include "formats/input.h"
#include "server/limits.h"
#include "shell/backslash_commands.h"
#include "shell/error_place.h"
#include "shell/line_editor.h"
#include "shell/session.h"

namespace hopgraph::shell {
namespace {

Status RunEntry(Session& session, const Entry& entry) {
  if (entry.cuts_short) {
    return InvalidArgument("the statement before {} has not ended, so neither was run", entry.text);
  }
  return entry.is_command ? RunBackslashCommand(session, entry.text) : session.RunStatement(entry);
}

// Stops at the first that fails, and says on which line that is if `numbered`.
Status RunEntries(Session& session, const std::vector<Entry>& entries, bool numbered) {
  for (const Entry& entry : entries) {
    if (session.has_quit) break;
    Status status = RunEntry(session, entry);
    if (status.ok()) continue;
    if (!numbered || NamesLine(status)) return status;
    return WithContext(status, fmt::format("line {}", entry.start.line));
  }
  return OkStatus();
}

// Runs each statement as soon as it has come, so that another program can hold a dialogue.
Status RunScript(Session& session, ByteSource& script) {
  Splitter splitter;
  std::string line;
  for (std::array<char, 64 << 10> buffer; !session.has_quit;) {
    HG_ASSIGN_OR_RETURN(const size_t size, script.Read(buffer));
    if (size == 0) break;
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const bool ends = rest.find('\n') != std::string_view::npos;
      line += TakeUntil(rest, '\n');
      if (line.size() + splitter.pending().text.size() > limits::kRequestBytes) {
        return InvalidArgument("a line or a statement passes {} MiB", limits::kRequestBytes >> 20);
      }
      if (!ends) break;
      HG_RETURN_IF_ERROR(RunEntries(session, splitter.Add(std::exchange(line, {})), true));
    }
  }
  std::vector<Entry> last = line.empty() ? std::vector<Entry>() : splitter.Add(line);
  if (!splitter.pending().text.empty()) last.push_back(splitter.pending());
  HG_RETURN_IF_ERROR(RunEntries(session, last, true));
  if (session.transaction() == nullptr) return OkStatus();
  return Aborted("the input ends before COMMIT, so its last transaction is rolled back");
}

// Empty if there is no place for one.
std::filesystem::path HistoryFile() {
  const char* const state = std::getenv("XDG_STATE_HOME");
  const char* const home = std::getenv("HOME");
  std::filesystem::path folder = state != nullptr ? state : "";
  if (!folder.is_absolute() && home != nullptr) {
    folder = std::filesystem::path(home) / ".local/state";
  }
  if (!folder.is_absolute()) return {};
  std::error_code ignored;
  create_directories(folder / "hopgraph", ignored);
  return folder / "hopgraph/history";
}

std::string PromptOf(const Session& session) {
  const OpenTransaction* transaction = session.transaction();
  if (transaction == nullptr) return "hopgraph> ";
  return transaction->aborted() ? "hopgraph!> " : "hopgraph*> ";
}

Status Converse(Session& session, const TerminalSignals& signals, std::string_view place) {
  // A wrong address or password shows at once, and not after the first statement has been typed.
  HG_RETURN_IF_ERROR(session.Perform([&](RequestContext& context, Screen&) {
    DiscardingSink sink;
    return RunText(context, session.database(), {"ASK {}"}, sink, nullptr).status();
  }));
  session.settings.timing = session.settings.pager = true;
  PrintNote(
      fmt::format("hopgraph on {}. End SPARQL or DQL with ';'. \\help lists the commands.", place));
  const auto editor = LineEditor::Make(
      signals, {.is_complete = [](std::string_view text) { return Split(text).complete; },
                .complete = std::bind_front(Complete, std::ref(session)),
                .history_file = HistoryFile()});
  while (!session.has_quit) {
    const std::optional<std::string> text = editor->Read(PromptOf(session));
    if (!text) {
      PrintNote("");
      break;
    }
    const Status status = RunEntries(session, Split(*text).entries, false);
    if (!status.ok()) PrintNote(fmt::format("error: {}", Message(status)));
  }
  return session.transaction() != nullptr ? session.RunStatement({"ROLLBACK"}) : OkStatus();
}

}  // namespace

Status RunShell(const ShellCommand& command) {
  HG_RETURN_IF_ERROR(WithContext(CheckFormatName(command.format), "--format"));
  DatabaseOptions place = command.database;
  place.client.patience = std::chrono::seconds(2);
  if (!place.server.empty()) HG_RETURN_IF_ERROR(AskForPassword(place.client));
  std::optional<TerminalSignals> signals;
  std::unique_ptr<InputFile> script;
  if (command.file.empty() && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) {
    std::setlocale(LC_CTYPE, "C.UTF-8");  // For libedit. Requests are in UTF-8 under any locale.
    signals.emplace();
  } else {
    HG_ASSIGN_OR_RETURN(script, InputFile::Open(command.file.empty() ? "-" : command.file));
  }
  HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
  MemoryBudget budget(place.memory);
  HG_ASSIGN_OR_RETURN(const Database database, OpenExistingDatabase(place, budget));
  Session session(database, budget, *output, signals ? &*signals : nullptr);
  session.settings = {command.format, Seconds(command.timeout_seconds)};
  if (script) return RunScript(session, *script);
  return Converse(session, *signals, place.data.empty() ? place.server : place.data);
}

}  // namespace hopgraph::shell
