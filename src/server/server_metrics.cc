#include "server/server_metrics.h"

#include <algorithm>

#include "cluster/administration.h"
#include "monitor/counters.h"
#include "monitor/log_standing.h"
#include "objects/counters.h"
#include "server/gate.h"

namespace hopgraph {
namespace {

void AddReadiness(bool ready, Scrape& scrape) {
  scrape.Add("hopgraph_ready", "Whether /health answers 200.", ready);
}

void CollectNodes(std::span<const ServerStatus> nodes, Scrape& scrape) {
  Timestamp newest = 0;
  for (const ServerStatus& node : nodes) {
    if (node.health.ok()) newest = std::max(newest, node.applied);
  }
  for (const ServerStatus& node : nodes) {
    const Scrape::Labels labels = {{"node", node.address}, {"id", std::to_string(node.id)}};
    scrape.Add("hopgraph_node_up", "Whether the storage node answers this coordinator.",
               node.health.ok(), labels);
    if (!node.health.ok()) continue;
    scrape.Add("hopgraph_node_damaged", "Whether it has met a corrupt block.", node.damaged,
               labels);
    scrape.Add("hopgraph_node_lag_commits", "Commits by which it is behind the foremost node.",
               newest - node.applied, labels);
    scrape.Add("hopgraph_node_hops_total", "Hop calls that it has served.", node.hop_calls, labels);
    scrape.Add("hopgraph_node_hop_received_bytes_total", "The input of those calls.",
               node.hop_bytes_in, labels);
    scrape.Add("hopgraph_node_hop_sent_bytes_total", "Their output.", node.hop_bytes_out, labels);
  }
}

}  // namespace

void CollectServer(Gate& gate, Cluster& cluster, Scrape& scrape) {
  constexpr Seconds kSurveyTime{4};
  gate.monitor().Collect(scrape);
  const RunningRequests::Occupancy requests = gate.requests().occupancy();
  scrape.Add("hopgraph_running_requests", "Requests that count towards the limit.",
             requests.running);
  scrape.Add("hopgraph_max_requests", "The value of --max-requests.", requests.most);
  scrape.Add("hopgraph_subscriptions", "Live queries and change streams.", requests.subscriptions);
  scrape.Add("hopgraph_conflict_retries_total", "Updates that lost a conflict and were run again.",
             counters::conflict_retries.total());
  objects::CollectObjectCache(scrape);
  AddReadiness(!requests.draining && cluster.Ready().ok(), scrape);

  Administration* const administration = cluster.administration();
  if (administration == nullptr) return;
  RequestContext context(gate.budget(), DeadlineAfter(kSurveyTime));
  const StatusOr<ClusterStatus> survey = administration->Survey(context);
  scrape.Add("hopgraph_cluster_settled", "Whether every piece has all its copies on sound nodes.",
             survey.ok() && survey->settled);
  if (survey.ok()) CollectNodes(survey->servers, scrape);
}

void CollectStorageNode(uint64_t log_capacity, Scrape& scrape) {
  const LogStanding::Report log = LogStanding::OfProcess().report();
  AddReadiness(log.ready.ok(), scrape);
  scrape.Add("hopgraph_sequencer", "Whether this node is the sequencer.", log.sequencer);
  scrape.Add("hopgraph_log_lag_seconds", "The age of the newest log that it is known to have.",
             log.lag.count());
  scrape.Add("hopgraph_log_capacity_bytes", "The most log that etcd retains.", log_capacity);
  if (!log.joined) return;
  scrape.Add("hopgraph_log_lag_bytes", "Log that it has yet to apply.", log.lag_bytes);
  scrape.Add("hopgraph_log_retained_bytes", "Log that etcd retains.", log.retained_bytes);
}

}  // namespace hopgraph
