// Graphs whose nodes are uids.
import { isObject, itemsOf, textOf, type JsonObject } from "../api/json";
import { dataOf, execute } from "../api/queries";
import { isOpen, readSchema, type Predicate } from "../api/schema";
import { classify } from "../statement";
import { isLabel } from "../terms";
import { firstPart, MOST_NEIGHBOURS } from "./model";
import type { Expand, Neighbourhood, Subgraph } from "./model";

/** Each field is a plan of its own. */
const MOST_PREDICATES = 200;

const isNode = (value: unknown): value is JsonObject & { uid: string } =>
  isObject(value) && typeof value.uid === "string";

/** Adds the nodes within `value`, and an edge for each that is nested in another. */
function collect(value: unknown, graph: Subgraph): void {
  for (const object of itemsOf(value).filter(isObject)) {
    if (isNode(object)) {
      const label = itemsOf(Object.entries(object).find(([key]) => isLabel(key))?.[1])[0];
      const known = graph.nodes.get(object.uid) ?? object.uid;
      graph.nodes.set(object.uid, typeof label === "string" ? label : known);
    }
    for (const [key, field] of Object.entries(object)) {
      collect(field, graph);
      if (!isNode(object)) continue;
      for (const { uid } of itemsOf(field).filter(isNode)) {
        const [source, target] = key.startsWith("~") ? [uid, object.uid] : [object.uid, uid];
        graph.edges.push({ source, target, predicate: key.replace(/^~/, "") });
      }
    }
  }
}

/** `data` is an answer in which every node has its uid. */
export function graphOfAnswer(data: JsonObject): Subgraph {
  const graph: Subgraph = { nodes: new Map(), edges: [], cut: false };
  collect(data, graph);
  return firstPart(graph);
}

function fieldsOf(predicates: Predicate[]): string {
  const value = ({ predicate, lang }: Predicate) => `<${predicate}>${lang ? "@." : ""}`;
  const labels = predicates.filter(({ predicate, type }) => isLabel(predicate) && type !== "uid");
  const edge = (name: string) =>
    `<${name}>(first: ${MOST_NEIGHBOURS + 1}) { uid ${labels.map(value).join(" ")} }`;
  return predicates
    .flatMap((each) => [
      each.type === "uid" || isOpen(each) ? edge(each.predicate) : value(each),
      each.reverse || isOpen(each) ? edge(`~${each.predicate}`) : "",
    ])
    .join("\n");
}

export const expandUid: Expand = async (id, signal) => {
  if (!/^0x[\da-f]+$/.test(id)) throw new Error(`'${id}' is not a uid`);
  const schema = await readSchema(signal);
  const predicates = schema.predicates.filter(({ type }) => type !== "password");
  const text = `{ q(func: uid(${id})) { uid ${fieldsOf(predicates.slice(0, MOST_PREDICATES))} } }`;
  const [node = {}] = itemsOf(dataOf(await execute(classify(text), { signal })).q).filter(isObject);
  const cut = predicates.length > MOST_PREDICATES;
  const found: Neighbourhood = { nodes: new Map(), edges: [], values: [], cut };
  for (const [key, field] of Object.entries(node)) {
    if (key === "uid") continue;
    const items = itemsOf(field).slice(0, MOST_NEIGHBOURS);
    found.cut ||= itemsOf(field).length > items.length;
    node[key] = items;
    for (const item of items) if (!isNode(item)) found.values.push([key, textOf(item)]);
  }
  collect(node, found);
  return found;
};
