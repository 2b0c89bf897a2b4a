#include "cli/examples.h"

namespace hopgraph {
namespace {

// Each is what follows "hopgraph". It serves every command whose words it starts with.
constexpr std::string_view kExamples[] = {
    "serve --data db",
    "storage --data n1 --etcd 127.0.0.1:2379 --listen 127.0.0.1:7080 --replicas 3",
    "coordinator --etcd 127.0.0.1:2379",
    "load --data db people.ttl places.nq.zst",
    "load --server 127.0.0.1:9080 --schema g01.schema.gz g01.rdf.gz",
    "load --server 127.0.0.1:9080 --follow events.csv",
    "query --data db 'SELECT * { ?s ?p ?o } LIMIT 10'",
    "query --data db --param name=Alice --term least=30 --file people.rq",
    "ask --data db 'books by french authors'",
    "shell --data db",
    "shell --server 127.0.0.1:9080 --format csv --file report.txt",
    "run --data db pagerank --edges http://example.org/knows",
    "export --server 127.0.0.1:9080 dump.nq.zst",
    "backup --server 127.0.0.1:9080 --to backups",
    "restore --data db --from backups",
    "changes --server 127.0.0.1:9080 --predicate friend",
    "cluster status --server 127.0.0.1:9080",
    "cluster verify --server 127.0.0.1:9080 --format json",
    "cluster move friend --to 2 --server 127.0.0.1:9080",
    "cluster split friend --at 0x2a --server 127.0.0.1:9080",
    "cluster drain 3 --server 127.0.0.1:9080",
    "cluster rebalance --server 127.0.0.1:9080",
    "cluster recover --etcd 127.0.0.1:2379 --data n1 --data n2",
    "access list --data db",
    "access add-group staff --data db",
    "access add-user ann staff --new-password-file - --data db",
    "access grant staff read,write name friend --data db",
    "access anchor staff --fan-out 5000 --data db",
    "requests --server 127.0.0.1:9080 --kill 17",
    "completion > ~/.local/share/bash-completion/completions/hopgraph",
};

}  // namespace

std::string ExamplesOf(std::string_view command) {
  std::string text;
  for (const std::string_view example : kExamples) {
    if (!example.starts_with(std::string(command) + ' ')) continue;
    text.append(text.empty() ? "Examples:" : "").append("\n  hopgraph ").append(example);
  }
  return text;
}

}  // namespace hopgraph
