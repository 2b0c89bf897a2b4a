// What the graph view draws, whichever language it came from.

/** Of a result; and of one node's edges, in each direction. */
export const MOST_NODES = 150;
export const MOST_EDGES = 600;
export const MOST_NEIGHBOURS = 50;

export interface Edge {
  source: string;
  target: string;
  predicate: string;
}

export interface Subgraph {
  /** Labels by id. Every edge's ends are here. */
  nodes: Map<string, string>;
  edges: Edge[];
  /** Whether a limit left something out. */
  cut: boolean;
}

export interface Neighbourhood extends Subgraph {
  values: [predicate: string, text: string][];
}

/** Finds a node's edges in both directions, and its values. */
export type Expand = (id: string, signal: AbortSignal) => Promise<Neighbourhood>;

/** The part of a graph that is small enough to lay out. */
export function firstPart({ nodes, edges, cut }: Subgraph): Subgraph {
  const kept = new Map([...nodes].slice(0, MOST_NODES));
  const among = edges.filter(({ source, target }) => kept.has(source) && kept.has(target));
  cut ||= nodes.size > MOST_NODES || among.length > MOST_EDGES;
  return { nodes: kept, edges: among.slice(0, MOST_EDGES), cut };
}
