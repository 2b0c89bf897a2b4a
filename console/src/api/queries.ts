// Statements of either language.
import { classify, type Statement } from "../statement";
import type { Term } from "../terms";
import { request, type Options, type Reply } from "./http";
import { parseExactly, type JsonObject } from "./json";

export type Row = Partial<Record<string, Term>>;

export interface SparqlResults {
  head: { vars?: string[] };
  results?: { bindings: Row[] };
  boolean?: boolean;
}

function endpointOf({ language, kind }: Statement): [path: string, type: string] {
  if (language === "SPARQL") return ["sparql?", `application/sparql-${kind}`];
  if (kind === "query") return ["query?ro=true&", "application/dql"];
  return [kind === "mutation" ? "mutate?commitNow=true&" : "alter?", "application/rdf"];
}

/** Each statement is a transaction of its own. */
export function execute(statement: Statement, options: Options, parameters = ""): Promise<Reply> {
  const [path, type] = endpointOf(statement);
  const Accept = "application/sparql-results+json, application/n-triples";
  const headers = { "Content-Type": type, Accept };
  return request(path + parameters, { ...options, headers, body: statement.text });
}

/** The rows of a SELECT that binds all of `Variable`. */
export async function select<Variable extends string>(
  text: string,
  signal?: AbortSignal,
): Promise<Record<Variable, Term>[]> {
  const reply = await execute(classify(text), { signal });
  return (JSON.parse(reply.text) as { results: { bindings: Record<Variable, Term>[] } }).results
    .bindings;
}

export function dataOf(reply: Reply): JsonObject {
  return (parseExactly(reply.text) as { data: JsonObject }).data;
}
