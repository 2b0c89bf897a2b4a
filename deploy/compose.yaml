# A cluster on one machine, with users and TLS. docs/install.md says how to start it and log in.
name: hopgraph

x-container: &container
  image: hopgraph:0.1.0
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [cluster]
  restart: unless-stopped
  depends_on:
    secrets: {condition: service_completed_successfully}

x-settings: &settings
  HOPGRAPH_ETCD: etcd:2379
  HOPGRAPH_MEMORY: 1G
  HOPGRAPH_NODE_CERT: /secrets/node-tls/tls.crt
  HOPGRAPH_NODE_KEY: /secrets/node-tls/tls.key
  HOPGRAPH_NODE_CA: /secrets/node-tls/ca.crt

x-storage: &storage
  <<: *container
  environment:
    <<: *settings
    HOPGRAPH_DATA: /var/lib/hopgraph
    HOPGRAPH_LISTEN: 0.0.0.0:7080
    HOPGRAPH_REPLICAS: "3"
  stop_grace_period: 1m
  # So that the nodes stop before etcd does.
  depends_on: [etcd]

services:
  secrets:
    <<: *container
    build: {context: .., dockerfile: deploy/Dockerfile}
    entrypoint: [make-secrets.sh]
    command:
      - /secrets
      - DNS:localhost,IP:127.0.0.1,DNS:coordinator
      - DNS:etcd,DNS:storage-1,DNS:storage-2,DNS:storage-3
    volumes: ["secrets:/secrets"]
    restart: "no"
    depends_on: []

  etcd:
    <<: *container
    entrypoint: [etcd]
    command:
      - --data-dir=/var/lib/hopgraph/etcd
      - --listen-client-urls=https://0.0.0.0:2379
      - --advertise-client-urls=https://etcd:2379
      - --listen-peer-urls=http://127.0.0.1:2380
      - --initial-advertise-peer-urls=http://127.0.0.1:2380
      - --initial-cluster=default=http://127.0.0.1:2380
      - --client-cert-auth
      - --cert-file=/secrets/node-tls/tls.crt
      - --key-file=/secrets/node-tls/tls.key
      - --trusted-ca-file=/secrets/node-tls/ca.crt
      - --snapshot-count=1000
      - --quota-backend-bytes=2147483648
      - --enable-grpc-gateway=false
    volumes: ["secrets:/secrets:ro", "etcd:/var/lib/hopgraph"]

  storage-1:
    <<: *storage
    command: [storage, "--advertise=storage-1:7080"]
    volumes: ["secrets:/secrets:ro", "storage-1:/var/lib/hopgraph"]
  storage-2:
    <<: *storage
    command: [storage, "--advertise=storage-2:7080"]
    volumes: ["secrets:/secrets:ro", "storage-2:/var/lib/hopgraph"]
  storage-3:
    <<: *storage
    command: [storage, "--advertise=storage-3:7080"]
    volumes: ["secrets:/secrets:ro", "storage-3:/var/lib/hopgraph"]

  coordinator:
    <<: *container
    command: [coordinator, "--http=0.0.0.0:8080", "--grpc=0.0.0.0:9080"]
    environment:
      <<: *settings
      HOPGRAPH_TLS_CERT: /secrets/server-tls/tls.crt
      HOPGRAPH_TLS_KEY: /secrets/server-tls/tls.key
      HOPGRAPH_ACCESS_KEY_FILE: /secrets/credentials/access-key
      HOPGRAPH_ROOT_PASSWORD_FILE: /secrets/credentials/root-password
      HOPGRAPH_METRICS_TOKEN_FILE: /secrets/credentials/metrics-token
      TMPDIR: /var/lib/hopgraph
    volumes: ["secrets:/secrets:ro", "scratch:/var/lib/hopgraph"]
    networks: [cluster, default]
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9080:9080"]
    healthcheck:
      test: [CMD, curl, -fsS, --cacert, /secrets/server-tls/ca.crt, "https://127.0.0.1:8080/health"]
      interval: 5s
      timeout: 5s
      start_period: 1m
    stop_grace_period: 15s
    depends_on: [storage-1, storage-2, storage-3]

networks:
  cluster: {internal: true}

volumes:
  secrets:
  etcd:
  storage-1:
  storage-2:
  storage-3:
  scratch:
