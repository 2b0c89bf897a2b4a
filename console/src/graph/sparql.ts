// Graphs whose nodes are IRIs and blank nodes.
import { select, type Row } from "../api/queries";
import { readSchema } from "../api/schema";
import { bracketed, iriOfPredicate, isAbsoluteIri, isLabel, localName } from "../terms";
import type { Term, Triple } from "../terms";
import { firstPart, MOST_EDGES, MOST_NEIGHBOURS } from "./model";
import type { Expand, Subgraph } from "./model";

const MOST_VALUES = 200;

const idOf = ({ type, value }: Term) => (type === "bnode" ? `_:${value}` : value);
const inAnyGraph = (pattern: string) => `{ ${pattern} } UNION { GRAPH ?g { ${pattern} } }`;
const among = (variable: string, ids: Iterable<string>) =>
  `VALUES ?${variable} { ${[...ids].filter(isAbsoluteIri).map(bracketed).join(" ")} }`;

async function predicateIris(signal: AbortSignal): Promise<string[]> {
  return (await readSchema(signal)).predicates.map(({ predicate }) => iriOfPredicate(predicate));
}

function graphOf(triples: Triple[], lone: Term[] = []): Subgraph {
  const links = triples.filter(({ o }) => o.type !== "literal");
  const terms = [...lone, ...triples.flatMap(({ s, o }) => (o.type === "literal" ? [s] : [s, o]))];
  return {
    nodes: new Map(terms.map((term) => [idOf(term), localName(term.value)])),
    edges: links.map(({ s, p, o }) => ({ source: idOf(s), target: idOf(o), predicate: p.value })),
    cut: false,
  };
}

/** Gives the nodes their stored labels, in the browser's language if there is a choice. */
async function labelled(graph: Subgraph, signal: AbortSignal): Promise<Subgraph> {
  const predicates = (await predicateIris(signal)).filter(isLabel);
  const pattern = `${among("s", graph.nodes.keys())} ${among("p", predicates)} ?s ?p ?o`;
  const labels = await select<"s" | "o">(
    `SELECT ?s ?o { ${inAnyGraph(pattern)} FILTER(isLiteral(?o)) }`,
    signal,
  );
  const languages = ["en", "", navigator.language.slice(0, 2)];
  const rank = ({ "xml:lang": language = "" }: Term) => languages.lastIndexOf(language.slice(0, 2));
  labels.sort((a, b) => rank(a.o) - rank(b.o));
  for (const { s, o } of labels) graph.nodes.set(s.value, o.value);
  return graph;
}

export function graphOfTriples(triples: Triple[], signal: AbortSignal): Promise<Subgraph> {
  return labelled(firstPart(graphOf(triples)), signal);
}

/** The IRIs of the rows, apart from predicates, and the stored edges between them. */
export async function graphOfRows(rows: Row[], signal: AbortSignal): Promise<Subgraph> {
  const predicates = new Set(await predicateIris(signal));
  const terms = rows
    .flatMap((row) => Object.values(row))
    .filter((term): term is Term => term?.type === "uri" && !predicates.has(term.value));
  const { nodes, cut } = firstPart(graphOf([], terms));
  const pattern = `${among("s", nodes.keys())} ?s ?p ?o ${among("o", nodes.keys())}`;
  const triples = await select<keyof Triple>(
    `SELECT DISTINCT ?s ?p ?o { ${inAnyGraph(pattern)} } LIMIT ${MOST_EDGES + 1}`,
    signal,
  );
  return labelled(firstPart({ nodes, edges: graphOf(triples).edges, cut }), signal);
}

export const expandIri: Expand = async (id, signal) => {
  if (id.startsWith("_:")) throw new Error("SPARQL cannot name a blank node, so it cannot expand.");
  const node = bracketed(id);
  const self: Term = { type: "uri", value: id };
  let cut = false;
  const some = async (pattern: string, most: number): Promise<Triple[]> => {
    const text = `SELECT DISTINCT ?s ?p ?o { ${inAnyGraph(pattern)} } LIMIT ${most + 1}`;
    const rows = await select<"p">(text, signal);
    cut ||= rows.length > most;
    return rows.slice(0, most).map((row) => ({ s: self, o: self, ...row }));
  };
  const [values, outgoing, incoming] = await Promise.all([
    some(`${node} ?p ?o FILTER(isLiteral(?o))`, MOST_VALUES),
    some(`${node} ?p ?o FILTER(!isLiteral(?o))`, MOST_NEIGHBOURS),
    some(`?s ?p ${node}`, MOST_NEIGHBOURS),
  ]);
  const graph = await labelled(graphOf([...outgoing, ...incoming], [self]), signal);
  return { ...graph, cut, values: values.map(({ p, o }) => [p.value, o.value]) };
};
