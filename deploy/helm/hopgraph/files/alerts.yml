# Prometheus rules for hopgraph. docs/operations.md says what to do about each.
groups:
  - name: hopgraph
    rules:
      - alert: HopgraphDown
        expr: up{job=~"hopgraph.*"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} cannot be scraped."}
      - alert: HopgraphNotReady
        expr: hopgraph_ready == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} is running but not ready."}
      - alert: HopgraphErrors
        expr: >
          sum by (instance) (rate(hopgraph_requests_total{outcome=~"error|unknown|unavailable"}[5m]))
          / sum by (instance) (rate(hopgraph_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over 1% of the requests to {{ $labels.instance }} fail on its side."}
      - alert: HopgraphLogFilling
        expr: hopgraph_log_retained_bytes / hopgraph_log_capacity_bytes > 0.5
        for: 5m
        labels: {severity: page}
        annotations: {summary: "The log is half full. Writes are refused once it is full."}
      - alert: HopgraphDiskFilling
        expr: hopgraph_disk_available_bytes / hopgraph_disk_size_bytes < 0.15
        for: 5m
        labels: {severity: page}
        annotations: {summary: "The data volume of {{ $labels.instance }} is over 85% full."}
      - alert: HopgraphNodeUnreachable
        expr: hopgraph_node_up == 0
        for: 1m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} cannot reach {{ $labels.node }}."}
      - alert: HopgraphNodeDamaged
        expr: hopgraph_node_damaged == 1
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.node }} has met a corrupt block."}
      - alert: HopgraphUnsettled
        expr: hopgraph_cluster_settled == 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "Some pieces have been short of a copy, or moving, for 30 minutes."}
      - alert: HopgraphOutOfBudget
        expr: sum by (instance) (rate(hopgraph_requests_total{outcome="exhausted"}[5m])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Requests to {{ $labels.instance }} keep running out of room."}
      - alert: HopgraphCacheTooSmall
        expr: >
          rate(hopgraph_block_cache_misses_total[15m]) > 0.1 * rate(hopgraph_block_cache_hits_total[15m])
          and rate(hopgraph_cache_evictions_total[15m]) > 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} keeps reading blocks that it has evicted."}
      - alert: HopgraphConflicts
        expr: >
          sum by (instance) (rate(hopgraph_requests_total{outcome="aborted"}[5m]))
          + sum by (instance) (rate(hopgraph_conflict_retries_total[5m]))
          > 0.2 * sum by (instance) (rate(hopgraph_requests_total{kind=~"sparql_update|dql_mutation"}[5m]))
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Over a fifth of the writes through {{ $labels.instance }} conflict."}
      - alert: HopgraphDenials
        expr: sum by (instance) (rate(hopgraph_requests_total{outcome="denied"}[5m])) > 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} keeps refusing credentials or rights."}
