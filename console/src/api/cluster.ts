// The storage nodes and their tablets, in one shape for a cluster and for a single process.
import { requestJson } from "./http";

export interface StorageNode {
  id: number;
  address: string;
  up: boolean;
  sequencer: boolean;
  applied: number;
  pieces: number;
  zone?: string;
  draining?: boolean;
  damaged?: boolean;
  error?: string;
  hop_calls?: number;
  hop_bytes_out?: number;
}

export interface Piece {
  from: string | null;
  nodes: number[];
  copying_to: number | null;
}

export interface ClusterStatus {
  replicas: number;
  settled: boolean;
  nodes: StorageNode[];
  tablets: { predicate: string; pieces: Piece[] }[];
}

type Server = StorageNode & { healthy: boolean; tablets: string[] | null };

export async function readCluster(): Promise<ClusterStatus> {
  const { servers } = await requestJson<{ servers: Server[] }>("cluster");
  const [first] = servers;
  if (first?.address === "local") {
    const pieces = [{ from: null, nodes: [first.id], copying_to: null }];
    const tablets = (first.tablets ?? []).map((predicate) => ({ predicate, pieces }));
    const node = { ...first, address: "this process", up: first.healthy, pieces: tablets.length };
    return { replicas: 1, settled: first.healthy, nodes: [node], tablets };
  }
  const status = await requestJson<ClusterStatus>("cluster/status");
  const nodes = status.nodes.map((node) => ({
    ...servers.find(({ id }) => id === node.id),
    ...node,
  }));
  return { ...status, nodes };
}
