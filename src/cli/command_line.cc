#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdint>

#include "cli/bash_completion.h"
#include "cli/commands.h"
#include "cli/examples.h"
#include "cli/option_kinds.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/security_options.h"
#include "cli/settings.h"
#include "cli/terminal.h"

namespace hopgraph {
namespace {

enum ExitStatus : uint8_t { kSucceeded = 0, kFailed = 1, kMisused = 2, kOutcomeUnknown = 3 };

void AddMemory(CLI::App& app, size_t& memory) {
  memory = UsableMemory() / 2;
  app.add_option("--memory", memory, "Memory budget, such as 4G (default: half of what there is)")
      ->transform(CLI::Validator(SizeToBytes, ""))
      ->type_name("SIZE");
}

void AddHistory(CLI::App& app, std::optional<uint64_t>& bytes) {
  app.add_option("--history", bytes,
                 "Keep this much of the log for change streams and incremental backups (default: "
                 "64M, or as last given)")
      ->transform(CLI::Validator(SizeToBytes, ""))
      ->type_name("SIZE");
}

template <class Path>
CLI::Option* AddData(CLI::App& app, Path& data) {
  const auto set = [&data](const std::string& path) { data = path; };
  return app.add_option_function<std::string>("--data", set, "Data folder")
      ->type_name("DIR")
      ->check(CheckNotEmpty);
}

void AddEtcd(CLI::App& app, std::vector<std::string>& etcd) {
  AddList(app, "--etcd", etcd, "The cluster's etcd members")->type_name("HOST:PORT")->required();
}

CLI::Option* AddAllowedHosts(CLI::App& app, DatabaseOptions& database) {
  return AddList(app, "--allow-host", database.allowed_hosts,
                 "A host that SERVICE and LOAD may reach (default: none)")
      ->type_name("HOST[:PORT]");
}

template <class Path>
CLI::Option* AddPlugins(CLI::App& app, Path& folder) {
  const auto set = [&folder](const std::string& path) { folder = path; };
  return app
      .add_option_function<std::string>("--plugins", set, "A folder of graph algorithms to load")
      ->type_name("DIR");
}

void AddTimeout(CLI::App& app, double& seconds, const std::string& description) {
  AddSeconds(app, "--timeout", seconds, description);
}

// Returns --server.
CLI::Option* AddDataOrServer(CLI::App& app, DatabaseOptions& database) {
  CLI::App& place = *app.add_option_group("Database");
  place.require_option(1);
  AddData(place, database.data);
  AddMemory(app, database.memory);
  AddClientOptions(app, database.client);
  return place
      .add_option("--server", database.server,
                  "gRPC address of a server, or of several coordinators")
      ->type_name("HOST:PORT");
}

void AddMonitoring(CLI::App& app, MonitorOptions& monitor) {
  AddChoice(app, "--log-format", monitor.log.format, {"text", "json"}, "Of standard error");
  AddChoice(app, "--log-level", monitor.log.level, {"info", "warning", "error"},
            "The least that is logged");
  app.add_option("--metrics-token-file", monitor.metrics_token_file, "A bearer token for /metrics")
      ->type_name("FILE")
      ->check(CheckNotEmpty);
}

void AddListeners(CLI::App& app, ServeCommand& command) {
  app.add_option("--http", command.http, "HTTP address")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--grpc", command.grpc, "gRPC address")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  AddMemory(app, command.database.memory);
  AddTimeout(app, command.timeout_seconds,
             fmt::format("Deadline of a query that brings none (default: {}; 0: none)",
                         command.timeout_seconds));
  AddAllowedHosts(app, command.database);
  AddPlugins(app, command.database.plugins);
  app.add_option("--max-requests", command.most_requests, "Refuse more than this many at once")
      ->type_name("N")
      ->check(CLI::Range(1, 1 << 20).description(""))
      ->capture_default_str();
  app.add_option("--max-subscriptions", command.most_subscriptions,
                 "Refuse more live queries, change streams and streams of reads than this")
      ->type_name("N")
      ->check(CLI::Range(0, static_cast<int>(limits::kConnections / 2)).description(""))
      ->capture_default_str();
  AddDuration(app, "--client-timeout", command.client_timeout, 0.1,
              "Cut off a client that keeps the server waiting this long");
  AddDuration(app, "--drain-time", command.drain_time, 0, "How long SIGTERM waits for requests");
  AddSeconds(app, "--slow-query", command.slow_query_seconds,
             "Log a query that takes this long, with its plans (default: 1; 0: none)");
  AddMonitoring(app, command.monitor);
  AddServerSecurity(app, command);
}

void DefineServe(CLI::App& app, ServeCommand& command) {
  AddSettings(app);
  AddData(app, command.database.data)->required();
  AddHistory(app, command.database.history_bytes);
  AddListeners(app, command);
}

void DefineCoordinator(CLI::App& app, ServeCommand& command) {
  AddSettings(app);
  AddEtcd(app, command.database.etcd);
  AddListeners(app, command);
  AddNodeOptions(app, command.database.node_tls);
}

void DefineStorage(CLI::App& app, StorageCommand& command) {
  AddSettings(app);
  StorageServerOptions& node = command.node;
  AddData(app, node.data)->required();
  AddEtcd(app, node.etcd);
  app.add_option("--listen", node.listen, "Address for the other processes")
      ->type_name("HOST:PORT")
      ->required();
  app.add_option("--advertise", node.advertise, "Address that they dial (default: --listen)")
      ->type_name("HOST:PORT");
  app.add_option("--replicas", node.replicas, "Copies of each tablet")
      ->type_name("N")
      ->check(CLI::Range(1, 100).description(""))
      ->capture_default_str();
  app.add_option("--zone", node.zone, "Copies go to different zones")->type_name("NAME");
  AddDuration(app, "--drop-after", node.placement.drop_after, 1,
              "Drop a node that has been away this long");
  app.add_option("--split-size", node.placement.split_size,
                 "Split a piece with more statements than this")
      ->type_name("N")
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""))
      ->capture_default_str();
  AddDuration(app, "--balance-every", node.placement.balance_every, 0,
              "How often the balancer runs; 0: never");
  AddDuration(app, "--keep-snapshots", node.keep_snapshots, 1,
              "How long a snapshot can be read after the next commit");
  AddMemory(app, command.memory);
  AddHistory(app, node.history_bytes);
  AddPlugins(app, node.plugins);
  app.add_option_function<std::string>(
         "--http", [&command](const std::string& address) { command.http = address; },
         "Address for /live, /health and /metrics (default: none)")
      ->type_name("HOST:PORT");
  AddMonitoring(app, command.monitor);
  AddNodeOptions(app, command.node_tls);
  AddInsecure(app, command.insecure, "Listen beyond loopback without TLS");
}

void DefineRecover(CLI::App& app, RecoverCommand& command) {
  AddEtcd(app, command.etcd);
  app.add_option("--data", command.data, "A stopped storage node's folder")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->required();
  AddList(app, "--without", command.without, "A node whose folder is lost")->type_name("ID");
  AddNodeOptions(app, command.node_tls);
}

void DefineRequests(CLI::App& app, RequestsCommand& command) {
  app.add_option("--server", command.server, "gRPC address of a running server")
      ->type_name("HOST:PORT")
      ->required();
  app.add_option("--kill", command.kill, "Cancel this request")
      ->type_name("ID")
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
  AddClientOptions(app, command.client);
}

void AddTableOptions(CLI::App& app, TableOptions& table) {
  using Text = const std::string&;
  CLI::App& group = *app.add_option_group("CSV and TSV tables");
  group.add_option("--iri-prefix", table.iri_prefix, "Starts every IRI made of a name")
      ->capture_default_str();
  group
      .add_option_function<std::string>(
          "--table",
          [&table](Text kind) {
            table.kind = kind == "nodes" ? TableKind::kNodes : TableKind::kEdges;
          },
          "What the rows are")
      ->check(CLI::IsMember({"nodes", "edges"}));
  group.add_option("--node-type", table.node_type, "Type of the rows, or of both ends of an edge");
  group.add_option("--source-type", table.source_type, "Type of an edge's source");
  group.add_option("--target-type", table.target_type, "Type of an edge's target");
  group.add_option("--edge-predicate", table.edge_predicate, "Name or IRI of the edges");
  group
      .add_option_function<std::string>(
          "--separator", [&table](Text text) { table.separator = text == "tab" ? '\t' : text[0]; },
          "One character, or 'tab'")
      ->check(
          [](Text text) { return text.size() == 1 || text == "tab" ? "" : "is one character"; });
  AddList(group, "--columns", table.columns, "Header of a table that has none")
      ->type_name("NAME,...");
  const auto set_type = [&table](Text name, Text type) { table.column_types[name] = type; };
  AddPairs(group, "--column-type", "NAME=TYPE",
           "string, integer, decimal, double, boolean, date or datetime", set_type, FreeSide::kName)
      ->delimiter(',');
}

void DefineLoad(CLI::App& app, LoadCommand& command) {
  AddDataOrServer(app, command.database);
  app.add_option("FILE", command.files, "Plain, .gz or .zst; - is standard input")->required();
  app.add_option(
      "--format", command.format,
      "nt, nq, ttl, trig, rdfxml, csv, tsv, dgraph-rdf or dgraph-json (default: by name; "
      "nq for standard input)");
  app.add_option("--graph", command.graph, "Graph for statements that name none")->type_name("IRI");
  app.add_option("--base", command.base, "Base IRI (default: each file's own)")->type_name("IRI");
  app.add_option("--schema", command.schema,
                 "Dgraph's schema; .rdf and .json are then Dgraph's files")
      ->type_name("FILE");
  app.add_flag("--new-uids", command.new_uids,
               "Give the nodes of Dgraph's files uids not yet in use");
  app.add_flag("--skip-bad-lines", command.skip_bad_lines, "List bad lines and load the rest");
  CLI::Option* follow =
      app.add_flag("--follow", command.follow,
                   "Keep loading lines as they come, and resume where the last run stopped");
  app.add_option("--feed", command.feed, "Under which the position is kept (default: the path)")
      ->type_name("NAME")
      ->check(CheckNotEmpty)
      ->needs(follow);
  AddTableOptions(app, command.table);
}

void AddResultFormat(CLI::App& app, std::string& format) {
  app.add_option("--format", format, "For graphs, table or one of the last five")
      ->type_name("{table,json,csv,exact-csv,tsv,xml,nt,nq,ttl,trig,rdfxml}")
      ->capture_default_str();
}

void DefineQuery(CLI::App& app, QueryCommand& command) {
  CLI::Option* server = AddDataOrServer(app, command.database);
  CLI::App& source = *app.add_option_group("Request");
  source.require_option(1);
  source.add_option("TEXT", command.text, "A SPARQL query or update, or a DQL query or mutation");
  source.add_option("--file", command.file, "A file that holds one; - is standard input")
      ->type_name("FILE");
  AddResultFormat(app, command.format);
  app.add_option("--base", command.base, "Base IRI")->type_name("IRI");
  const auto into = [](std::map<std::string, std::string>& values) {
    return [&values](const std::string& name, std::string value) {
      values[name.substr(name.starts_with('$') ? 1 : 0)] = std::move(value);
    };
  };
  AddPairs(app, "--param", "NAME=TEXT", "Binds $NAME to a string, or in DQL to any value",
           into(command.parameters));
  AddPairs(app, "--term", "NAME=TERMS", "Binds $NAME to IRIs or literals as SPARQL writes them",
           into(command.terms));
  CLI::Option* explain = app.add_flag("--explain", command.explain, "Show the plan; run nothing");
  app.add_flag("--profile", command.profile, "Run it, then show the measured plan")
      ->excludes(explain);
  AddTimeout(app, command.timeout_seconds, "Deadline (default: the server's; none with --data)");
  AddAllowedHosts(app, command.database)->excludes(server);
  AddPlugins(app, command.database.plugins)->excludes(server);
}

void DefineAsk(CLI::App& app, AskCommand& command) {
  ask::Question& question = command.question;
  AddDataOrServer(app, command.database);
  app.add_option("WORDS", question.words, "Keywords, such as 'books by french authors'")
      ->required();
  app.add_option("--format", command.format, "Only JSON has the tokens of steps and sorts")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_option("--reading", question.reading, "The interpretation to show (default: the best)")
      ->type_name("ID");
  app.add_option("--step", question.steps, "Select a facet's value or follow a pivot; repeatable")
      ->type_name("TOKEN")
      ->allow_extra_args(false);
  app.add_option("--sort", question.sort, "Sort by this property")->type_name("TOKEN");
  app.add_flag("--descending", question.descending, "Put the greatest first");
  app.add_option("--limit", question.limit, "Results to show")->capture_default_str();
  app.add_option("--offset", question.offset, "Results to skip");
  app.add_flag_callback(
      "--all-facets", [&question] { question.explore = ask::Explore::kAll; },
      "Count the facets and pivots that take long, too");
  AddTimeout(app, command.timeout_seconds, "Deadline (default: the server's; none with --data)");
}

void DefineShell(CLI::App& app, ShellCommand& command) {
  CLI::Option* server = AddDataOrServer(app, command.database);
  app.add_option("--file", command.file, "Run this script, as if it were piped in")
      ->type_name("FILE")
      ->check(CheckNotEmpty);
  AddResultFormat(app, command.format);
  AddTimeout(app, command.timeout_seconds,
             "Of each statement (default: the server's; none with --data)");
  AddAllowedHosts(app, command.database)->excludes(server);
  AddPlugins(app, command.database.plugins)->excludes(server);
}

void DefineRun(CLI::App& app, RunCommand& command) {
  AlgorithmRequest& request = command.request;
  CLI::Option* server = AddDataOrServer(app, command.database);
  app.add_option("ALGORITHM", request.algorithm,
                 "Such as pagerank, bfs, weak_components, louvain or triangles")
      ->required();
  AddList(app, "--edges", request.edges, "The IRI or DQL name of the graph's edges")
      ->type_name("PREDICATE")
      ->required();
  AddList(app, "--vertices", request.vertices, "Its subjects are vertices, even without edges")
      ->type_name("PREDICATE");
  app.add_flag("--undirected", request.undirected, "Each edge also leads back");
  app.add_option("--weight-facet", request.weight_facet, "The facet that has an edge's weight")
      ->type_name("NAME");
  AddPairs(app, "--param", "NAME=NUMBER", "A parameter of the algorithm",
           [&request](const std::string& name, std::string value) {
             request.parameters[name] = std::move(value);
           });
  AddPairs(app, "--seed", "SET=VERTEX", "Puts an IRI or uid in a seed set, such as spam",
           [&request](std::string set, std::string vertex) {
             request.seeds.emplace(std::move(set), std::move(vertex));
           });
  for (const std::string set : {"source", "target"}) {
    const auto add = [&request, set](const std::vector<std::string>& vertices) {
      for (const std::string& vertex : vertices) request.seeds.emplace(set, vertex);
    };
    app.add_option_function<std::vector<std::string>>("--" + set, add,
                                                      "Short for --seed " + set + "=VERTEX")
        ->type_name("VERTEX")
        ->allow_extra_args(false);
  }
  CLI::Option* write =
      app.add_option("--write", request.write, "Store each vertex's result, and print nothing")
          ->type_name("PREDICATE");
  app.add_flag("--replace", request.replace,
               "Delete that predicate's statements in the same commit")
      ->needs(write);
  app.add_option("--format", command.format, "table, json, csv, exact-csv, tsv or xml")
      ->capture_default_str();
  app.add_flag("--progress", command.progress, "Report on standard error while it runs");
  app.add_option("--checkpoint-every", request.checkpoint_seconds, "In a cluster (default: 10)")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("SECONDS");
  AddTimeout(app, command.timeout_seconds, "Deadline (default: none)");
  AddPlugins(app, command.database.plugins)->excludes(server);
}

void DefineExport(CLI::App& app, ExportCommand& command) {
  AddDataOrServer(app, command.database);
  app.add_option("FILE,-o,--output", command.file,
                 "Its name gives the format and any .gz or .zst (default: standard output)");
  app.add_option("--format", command.format,
                 "nq or trig; for one graph also nt, ttl or rdfxml; with --schema, dgraph-rdf or "
                 "dgraph-json");
  CLI::Option* graph =
      app.add_option("--graph", command.graph, "Only this named graph")->type_name("IRI");
  app.add_flag("--default-graph", command.default_graph, "Only the default graph")->excludes(graph);
  app.add_option("--schema", command.schema,
                 "Write the default graph as Dgraph does, with its schema here")
      ->type_name("FILE")
      ->excludes(graph);
}

void AddCommit(CLI::App& app, const std::string& name, std::optional<uint64_t>& commit,
               const std::string& description) {
  app.add_option(name, commit, description)
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->type_name("COMMIT");
}

void DefineBackup(CLI::App& app, BackupCommand& command) {
  AddDataOrServer(app, command.database);
  app.add_option("--to", command.folder, "The folder of backups")->type_name("DIR")->required();
  app.add_flag("--full", command.full, "Write everything, not only what has changed");
}

void DefineRestore(CLI::App& app, RestoreCommand& command) {
  AddDataOrServer(app, command.database);
  CLI::App& instead = *app.get_option_group("Database");
  instead.add_flag("--check", command.check, "Only check the files");
  instead.add_flag("--list", command.list, "Only list the files and their commits");
  app.add_option("--from", command.folder, "The folder of backups")->type_name("DIR")->required();
  AddCommit(app, "--at", command.commit, "Stop at this commit (default: the newest)");
}

void DefineChanges(CLI::App& app, ChangesCommand& command) {
  app.add_option("--server", command.server, "gRPC address of a running server")
      ->type_name("HOST:PORT")
      ->required();
  AddCommit(app, "--from", command.from, "Start after this position (default: now)");
  AddList(app, "--predicate", command.predicates, "Only this IRI or DQL name")
      ->type_name("PREDICATE");
  AddClientOptions(app, command.client);
}

// Makes `run` the subcommand, if it is the one chosen.
template <class Command>
void AddCommand(CLI::App& app, std::function<Status()>& run, const std::string& name,
                void (*define)(CLI::App&, Command&), const std::string& description,
                Status (*perform)(const Command&) = Run) {
  const auto command = std::make_shared<Command>();
  CLI::App& subcommand = *app.add_subcommand(name, description);
  define(subcommand, *command);
  subcommand.final_callback(
      [&run, command, perform] { run = [command, perform] { return perform(*command); }; });
}

void AddClusterCommands(CLI::App& app, std::function<Status()>& run) {
  using Action = ClusterRequest::Action;
  const auto command = std::make_shared<ClusterCommand>();
  ClusterRequest& request = command->request;
  CLI::App& cluster = *app.add_subcommand("cluster", "Inspect, rearrange or recover a cluster");
  cluster.require_subcommand(1);
  cluster.add_option("--server", command->server, "gRPC address of a coordinator")
      ->type_name("HOST:PORT");
  AddClientOptions(cluster, command->client);
  const auto add = [&](const std::string& name, Action action, const std::string& description) {
    CLI::App* subcommand = cluster.add_subcommand(name, description)->fallthrough();
    subcommand->preparse_callback([command, action](size_t) { command->request.action = action; });
    subcommand->final_callback([&run, command] {
      if (command->server.empty()) throw CLI::RequiredError("--server");
      run = [command] { return Run(*command); };
    });
    return subcommand;
  };

  for (CLI::App* report : {add("status", Action::kStatus, "List the nodes and the pieces"),
                           add("verify", Action::kVerify, "Compare the copies of each piece")}) {
    const auto set = [&request](const std::string& format) { request.json = format == "json"; };
    report->add_option_function<std::string>("--format", set, "How to print it (default: table)")
        ->check(CLI::IsMember({"table", "json"}));
  }
  CLI::App* move = add("move", Action::kMove, "Move a copy of a predicate to another node");
  CLI::App* split = add("split", Action::kSplit, "Split a predicate by subject");
  for (CLI::App* order : {move, split}) {
    order->add_option("PREDICATE", request.predicate, "An IRI, a DQL name, @dictionary or @graphs")
        ->required();
  }
  move->add_option("--to", request.node, "An id or an address")->type_name("NODE")->required();
  move->add_option("--from", request.from, "The node that gives up its copy")->type_name("NODE");
  move->add_option("--at", request.subject, "Only the piece that has this IRI or uid")
      ->type_name("SUBJECT");
  split->add_option("--at", request.subject, "The IRI or uid that starts the new piece")
      ->type_name("SUBJECT");
  CLI::App* drain = add("drain", Action::kDrain, "Move every copy off a node");
  drain->add_option("NODE", request.node, "An id or an address")->required();
  drain->add_flag_callback(
      "--cancel", [&request] { request.action = Action::kCancelDrain; },
      "Let it take copies again");
  add("rebalance", Action::kRebalance, "Even out the nodes now");
  AddCommand(cluster, run, "recover", DefineRecover, "Rebuild an emptied or rewound etcd");
}

void AddCompletionCommand(CLI::App& app, std::function<Status()>& run) {
  const auto print = [&app]() -> Status {
    HG_ASSIGN_OR_RETURN(const auto output, Output::Open("-"));
    return output->Write(BashCompletion(app));
  };
  app.add_subcommand("completion", "Print a script that completes these commands in bash")
      ->final_callback([&run, print] { run = print; });
}

// Ends the help of each command under `app`, whose own words are `path`.
void AddHelpEndings(CLI::App& app, const std::string& path = "") {
  for (CLI::App* command : app.get_subcommands({})) {
    if (command->get_name().empty()) continue;  // A group of options.
    const std::string words = path + command->get_name();
    std::string ending = command->get_footer();
    if (command->get_fallthrough())
      ending = "'hopgraph " + path + "--help' has more of its options.";
    const std::string examples = ExamplesOf(words);
    command->footer(ending + (ending.empty() || examples.empty() ? "" : "\n\n") + examples);
    AddHelpEndings(*command, words + ' ');
  }
}

}  // namespace

int RunCommandLine(int argc, char** argv, Status (*run_shell)(const ShellCommand&)) {
  CLI::App app("A distributed graph database that answers multi-hop queries in one call per hop",
               "hopgraph");
  app.set_version_flag("--version", "hopgraph " HOPGRAPH_VERSION);
  app.require_subcommand(0, 1);
  std::function<Status()> run;
  AddCommand(app, run, "serve", DefineServe, "Run the whole database in one process");
  AddCommand(app, run, "storage", DefineStorage, "Run a storage node of a cluster");
  AddCommand(app, run, "coordinator", DefineCoordinator, "Run a coordinator of a cluster");
  AddCommand(app, run, "load", DefineLoad, "Load files, all or nothing");
  AddCommand(app, run, "query", DefineQuery, "Run a request in SPARQL or DQL");
  AddCommand(app, run, "ask", DefineAsk, "Answer a question in keywords");
  AddCommand(app, run, "shell", DefineShell, "Type SPARQL and DQL, or run a script of them",
             run_shell);
  AddCommand(app, run, "run", DefineRun, "Run a graph algorithm on whole predicates");
  AddCommand(app, run, "export", DefineExport, "Write out one snapshot");
  AddCommand(app, run, "backup", DefineBackup, "Add a backup to a folder");
  AddCommand(app, run, "restore", DefineRestore, "Fill an empty store from a folder of backups");
  AddCommand(app, run, "changes", DefineChanges, "Print each commit as a line of JSON");
  AddClusterCommands(app, run);
  AddAccessCommands(app, run);
  AddCommand(app, run, "requests", DefineRequests, "List a server's running requests, or kill one");
  AddCompletionCommand(app, run);
  AddHelpEndings(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSucceeded : kMisused;
  }
  if (!run) {
    PrintNote(app.help());
    return kMisused;
  }

  PrepareProcess();
  const Status status = run();
  if (status.ok()) return kSucceeded;
  if (CurrentLogFormat() == LogFormat::kJson) {
    LogError(Message(status));
  } else {
    PrintNote(fmt::format("hopgraph: {}", Message(status)));
  }
  return absl::IsUnknown(status) ? kOutcomeUnknown : kFailed;
}

}  // namespace hopgraph
