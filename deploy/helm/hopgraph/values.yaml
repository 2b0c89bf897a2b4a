# docs/kubernetes.md explains these, and values.schema.json refuses any others.

# Built from deploy/Dockerfile. It has etcd too.
image:
  repository: hopgraph
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of Secrets.

clusterDomain: cluster.local
logFormat: json

# Names of your own Secrets. The chart makes each that is not named, and keeps it across upgrades.
secrets:
  # access-key, root-password and metrics-token.
  credentials: ""
  # tls.crt, tls.key and ca.crt, with which the coordinators face clients.
  serverTls: ""
  # tls.crt, tls.key and ca.crt, for mutual TLS among the nodes and with etcd.
  nodeTls: ""

# Of the certificates that the chart makes.
certificates:
  # More DNS names or IPv4 addresses by which clients reach the coordinators.
  extraNames: []
  days: 3650
  # Raise this to issue them anew, and to restart the pods after a Secret of your own has changed.
  generation: 1

storage:
  # Drain the last node before you lower this.
  nodes: 3
  # Copies of each tablet: --replicas.
  replicas: 3
  volume: {size: 20Gi, storageClass: ""}
  # --memory is half of the limit. The system caches the files in the rest.
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {memory: 4Gi}
  # More options of `hopgraph storage`, such as {drop-after: 600}.
  settings: {}
  # With "required", pods of one kind never share a machine. "preferred" suits a small cluster.
  antiAffinity: required
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}

coordinator:
  # The number of pods, which the autoscaler takes as its least.
  pods: 2
  autoscaler: {enabled: true, maxPods: 8, cpuPercent: 70}
  service: {type: ClusterIP, annotations: {}}
  # A pod that is to stop serves on for this long, while the Service's routes forget it,
  unrouteSeconds: 5
  # and then gives its running requests this long.
  drainSeconds: 30
  # For loads, and for queries that spill.
  scratchSize: 10Gi
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 2Gi}
  # More options of `hopgraph coordinator`, such as {timeout: 60}.
  settings: {}
  antiAffinity: preferred
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}

etcd:
  # The HOST:PORT of each member of an etcd of your own, in place of the chart's. It needs
  # secrets.nodeTls, from the authority that this etcd uses.
  external: []
  # Fixed once the chart is installed.
  members: 3
  volume: {size: 8Gi, storageClass: ""}
  resources:
    requests: {cpu: 500m, memory: 3Gi}
    limits: {memory: 3Gi}
  antiAffinity: required
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}

networkPolicy:
  enabled: true
  # The peers that may reach the coordinators: by default, the pods of this namespace.
  clients:
    - podSelector: {}
  # The peers that may scrape metrics.
  scrapers: []
  # More egress rules for the coordinators, for the hosts of --allow-host.
  coordinatorEgress: []

backup:
  enabled: true
  # Each week has a folder of its own, in which the first backup is full and the others incremental.
  schedule: "17 * * * *"
  keepWeeks: 4
  # A week's folder, such as 2026-W09, to restore into a new cluster. No backups are made meanwhile.
  restoreFrom: ""
  # A PersistentVolumeClaim of your own, in place of `volume`.
  existingClaim: ""
  volume: {size: 50Gi, storageClass: ""}
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}

monitoring:
  # A ConfigMap for Grafana's sidecar.
  dashboard: true
  # These two need the Prometheus Operator. The alerts cover every release, so turn them on in one.
  podMonitors: false
  alerts: false
  # Those by which your Prometheus selects both.
  labels: {}
