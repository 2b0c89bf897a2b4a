#include "shell/backslash_commands.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "cli/result_sinks.h"
#include "cli/terminal.h"
#include "client/remote_cluster_commands.h"
#include "shell/session.h"
#include "term/literal.h"

namespace hopgraph::shell {
namespace {

using Argument = std::string_view;

constexpr std::string_view kStatementHelp = R"(Statements end with ';' and may take several lines.
  SELECT …;  INSERT …;      SPARQL. A PREFIX holds for all later statements.
  { q(func: …) { … } };     A DQL query, mutation or upsert block.
  EXPLAIN …;  PROFILE …;    Show its plan; or run it, and show what each step took.
  ALTER name: string .;     Change the schema.
  BEGIN [READ ONLY];  COMMIT;  ROLLBACK;
Tab completes, Ctrl-R searches the history, Ctrl-C cancels and Ctrl-D leaves.

)";

Status Untimed(Session& session, absl::FunctionRef<Status(RequestContext&, Screen&)> work) {
  return session.Perform(work, /*timed=*/false);
}

Status PrintTable(const Session& session, Screen& screen, const std::vector<std::string>& header,
                  std::vector<std::vector<std::string>> rows) {
  TextTable table(header, session.layout(), std::bind_front(&Screen::Write, &screen));
  for (std::vector<std::string>& row : rows) {
    for (std::string& cell : row) cell = Printable(cell);
    HG_RETURN_IF_ERROR(table.AddRow(row));
  }
  return table.Finish();
}

Status ShowHelp(Session& session, Argument) {
  std::string text(kStatementHelp);
  for (const BackslashCommand& command : BackslashCommands()) {
    const std::string usage =
        fmt::format("\\{}{}{} {}", command.name, command.alias.empty() ? "" : ", \\", command.alias,
                    command.argument);
    text += fmt::format("  {:<26}{}\n", usage, command.description);
  }
  return Untimed(session, [&](RequestContext&, Screen& screen) { return screen.Write(text); });
}

Status Quit(Session& session, Argument) {
  session.has_quit = true;
  return OkStatus();
}

Status ShowSchema(Session& session, Argument part) {
  session.ForgetSchema();
  return Untimed(session, [&](RequestContext& context, Screen& screen) -> Status {
    HG_ASSIGN_OR_RETURN(const SchemaListing schema, session.FetchSchema(context));
    std::vector<std::vector<std::string>> predicates;
    std::vector<std::vector<std::string>> types;
    for (const auto& [name, type, directives] : schema.predicates) {
      if (name.find(part) != std::string::npos) predicates.push_back({name, type, directives});
    }
    for (const auto& [name, fields] : schema.types) {
      if (name.find(part) != std::string::npos) types.push_back({name, fields});
    }
    HG_RETURN_IF_ERROR(
        PrintTable(session, screen, {"predicate", "type", "directives"}, std::move(predicates)));
    if (types.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(screen.Write("\n"));
    return PrintTable(session, screen, {"type", "fields"}, std::move(types));
  });
}

Status ShowGraphs(Session& session, Argument) {
  return session.RunStatement({"SELECT ?graph { GRAPH ?graph {} } ORDER BY ?graph"});
}

Status ShowCluster(Session& session, Argument) {
  const Database& database = session.database();
  return Untimed(session, [&](RequestContext& context, Screen& screen) -> Status {
    HG_ASSIGN_OR_RETURN(const ClusterReply reply,
                        database.remote ? CallClusterCommand(context, *database.remote, {})
                                        : RunClusterCommand(context, *database.cluster, {}));
    return screen.Write(reply.text);
  });
}

Status ShowPrefixes(Session& session, Argument) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, iri] : session.prefixes.all()) {
    rows.push_back({name + ':', '<' + iri + '>'});
  }
  return Untimed(session, [&](RequestContext&, Screen& screen) {
    return PrintTable(session, screen, {"prefix", "IRI"}, std::move(rows));
  });
}

Status LoadFile(Session& session, Argument path) {
  if (path.empty()) return InvalidArgument("\\load takes the name of a file");
  HG_RETURN_IF_ERROR(session.CheckNoTransaction("\\load"));
  session.ForgetSchema();
  return session.Perform([&](RequestContext& context, Screen&) -> Status {
    HG_ASSIGN_OR_RETURN(const uint64_t statements,
                        LoadRdfFile(context, session.database(), PathOfArgument(path), ""));
    session.Remark(fmt::format("loaded {} statement{}", statements, statements == 1 ? "" : "s"));
    return OkStatus();
  });
}

Status ShowParameters(const Session& session, Screen& screen) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, terms] : session.parameters) {
    std::string values;
    for (size_t i = 0; i < terms.size(); ++i) {
      values.append(i == 0 ? "" : " ").append(ToString(terms[i]));
    }
    rows.push_back({'$' + name, values});
  }
  return PrintTable(session, screen, {"parameter", "value"}, std::move(rows));
}

// Removes the first word, and returns it without any '$'.
std::string TakeParameterName(Argument& argument) {
  const std::string_view name = TakeUntil(argument, ' ');
  return std::string(name.substr(name.starts_with('$') ? 1 : 0));
}

Status SetParameter(Session& session, Argument argument) {
  return Untimed(session, [&](RequestContext& context, Screen& screen) -> Status {
    if (argument.empty()) return ShowParameters(session, screen);
    const std::string name = TakeParameterName(argument);
    StatusOr<Column> terms = ParseTerms(context, session.prefixes.Prologue().append(argument));
    if (!terms.ok()) {
      std::string_view cause = Message(terms.status());
      TakeUntil(cause, ':');  // The place is one in a text that nobody has seen.
      return InvalidArgument("the value of ${}:{}", name, cause);
    }
    if (name.empty() || terms->empty()) return InvalidArgument("\\set takes a name and its value");
    session.parameters[name] = *std::move(terms);
    session.has_set_parameter = true;
    return OkStatus();
  });
}

Status UnsetParameter(Session& session, Argument argument) {
  const std::string name = TakeParameterName(argument);
  return session.parameters.erase(name) > 0 ? OkStatus() : NotFound("${} is not set", name);
}

Status SetFormat(Session& session, Argument name) {
  if (!name.empty()) {
    HG_RETURN_IF_ERROR(CheckFormatName(name));
    session.settings.format = name;
  }
  session.Remark("the format is " + session.settings.format);
  return OkStatus();
}

Status SetTimeout(Session& session, Argument text) {
  const double seconds = ParseWhole<double>(text).value_or(-1);
  if (!(seconds >= 0)) return InvalidArgument("\\timeout takes a number of seconds, or 0 for none");
  session.settings.timeout = Seconds(seconds);
  return OkStatus();
}

template <bool Settings::*kSetting>
Status Switch(Session& session, Argument state) {
  bool& setting = session.settings.*kSetting;
  const bool on = EqualsIgnoringCase(state, "on");
  if (!state.empty() && !on && !EqualsIgnoringCase(state, "off")) {
    return InvalidArgument("expected on or off, found '{}'", state);
  }
  setting = state.empty() ? !setting : on;
  session.Remark(setting ? "on" : "off");
  return OkStatus();
}

constexpr auto kBackslashCommands = std::to_array<BackslashCommand>({
    {"schema", "d", "[TEXT]", "List the predicates and types, or those with TEXT", ShowSchema},
    {"graphs", "", "", "List the named graphs", ShowGraphs},
    {"cluster", "", "", "List the nodes, and where the tablets are", ShowCluster},
    {"prefixes", "", "", "List the prefixes", ShowPrefixes},
    {"load", "", "FILE", "Load a file of RDF", LoadFile},
    {"set", "", "[NAME TERM...]", "Give $NAME a value or a list, or list them", SetParameter},
    {"unset", "", "NAME", "Forget $NAME", UnsetParameter},
    {"format", "", "[NAME]", "Print as table, json, csv, tsv, xml, ttl, …", SetFormat,
     "table json csv exact-csv tsv xml nt nq ttl trig rdfxml"},
    {"records", "x", "[on|off]", "Print one field on each line", Switch<&Settings::records>,
     "on off"},
    {"pager", "", "[on|off]", "Show long output in $PAGER", Switch<&Settings::pager>, "on off"},
    {"timing", "", "[on|off]", "Say how long each statement took", Switch<&Settings::timing>,
     "on off"},
    {"timeout", "", "SECONDS", "Give each statement a deadline", SetTimeout},
    {"help", "?", "", "Show this", ShowHelp},
    {"quit", "q", "", "Leave", Quit},
});

}  // namespace

std::span<const BackslashCommand> BackslashCommands() { return kBackslashCommands; }

const BackslashCommand* FindBackslashCommand(std::string_view name) {
  if (EqualsIgnoringCase(name, "exit")) name = "quit";
  const auto* found = std::ranges::find_if(kBackslashCommands, [&](const BackslashCommand& each) {
    return EqualsIgnoringCase(name, each.name) || (!name.empty() && name == each.alias);
  });
  return found != kBackslashCommands.end() ? found : nullptr;
}

std::string PathOfArgument(std::string_view argument) {
  if (argument.size() > 1 && argument.front() == argument.back() &&
      (argument.front() == '"' || argument.front() == '\'')) {
    argument = argument.substr(1, argument.size() - 2);
  }
  const char* const home = std::getenv("HOME");
  if (home == nullptr || !argument.starts_with("~/")) return std::string(argument);
  return std::string(home).append(argument.substr(1));
}

Status RunBackslashCommand(Session& session, std::string_view line) {
  if (line.starts_with('\\')) line.remove_prefix(1);
  if (line.ends_with(';')) line.remove_suffix(1);
  const std::string_view name = line.substr(0, line.find_first_of(" \t"));
  const std::string_view argument = TrimBlanks(line.substr(name.size()));
  const BackslashCommand* command = FindBackslashCommand(name);
  if (command == nullptr) return InvalidArgument("\\{} is not a command; \\help lists them", name);
  if (command->argument.empty() && !argument.empty()) {
    return InvalidArgument("\\{} takes no argument", command->name);
  }
  return command->run(session, argument);
}

}  // namespace hopgraph::shell
