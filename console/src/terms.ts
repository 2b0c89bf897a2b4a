// RDF terms, and the short ways to write them.

/** As in SPARQL's JSON results. */
export interface Term {
  type: "uri" | "bnode" | "literal";
  value: string;
  datatype?: string;
  "xml:lang"?: string;
}

export interface Triple {
  s: Term;
  p: Term;
  o: Term;
}

/** Namespaces by prefix. */
export type Prefixes = ReadonlyMap<string, string>;

const DQL_PREDICATES = "urn:hopgraph:predicate:";

export const COMMON_PREFIXES: Prefixes = new Map([
  ["rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"],
  ["rdfs", "http://www.w3.org/2000/01/rdf-schema#"],
  ["xsd", "http://www.w3.org/2001/XMLSchema#"],
  ["owl", "http://www.w3.org/2002/07/owl#"],
  ["skos", "http://www.w3.org/2004/02/skos/core#"],
  ["foaf", "http://xmlns.com/foaf/0.1/"],
  ["dct", "http://purl.org/dc/terms/"],
  ["schema", "http://schema.org/"],
  ["wd", "http://www.wikidata.org/entity/"],
  ["wdt", "http://www.wikidata.org/prop/direct/"],
  ["dql", DQL_PREDICATES],
]);

export function declaredPrefixes(sparql: string): Prefixes {
  const declarations = sparql.matchAll(/^\s*#.*|\bPREFIX\s+([^\s:]*):\s*<([^<>\s]*)>/gim);
  return new Map(
    [...declarations].flatMap(([, prefix = "", iri]) => (iri ? [[prefix, iri] as const] : [])),
  );
}

/** The IRI as `prefix:name`, if one of `prefixes` allows. */
export function abbreviate(iri: string, prefixes: Prefixes): string | undefined {
  for (const [prefix, namespace] of prefixes) {
    const name = iri.slice(namespace.length);
    if (iri.startsWith(namespace) && /^[\p{L}\d_]([\p{L}\d_.-]*[\p{L}\d_-])?$/u.test(name)) {
      return `${prefix}:${name}`;
    }
  }
  return undefined;
}

export function localName(iri: string): string {
  const start = Math.max(...["/", "#", ":"].map((mark) => iri.lastIndexOf(mark))) + 1;
  return iri.slice(start) || iri;
}

export function isAbsoluteIri(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:[^\0- <>"{}|^`\\]*$/i.test(text);
}

/** The IRI as a query writes it. Throws for any text that could end the brackets. */
export function bracketed(iri: string): string {
  if (!isAbsoluteIri(iri)) throw new Error(`'${iri}' is not an absolute IRI`);
  return `<${iri}>`;
}

/** SPARQL's name for a predicate of the schema. */
export function iriOfPredicate(name: string): string {
  if (isAbsoluteIri(name)) return name;
  return DQL_PREDICATES + name.replace(/[\0- <>"{}|^`\\%:\x7f]/g, encodeURIComponent);
}

/** DQL's. */
export function dqlName(name: string): string {
  return /^[a-z_][\w.]*$/i.test(name) ? name : `<${name}>`;
}

/** Whether a predicate is named like one that gives its subjects a label. */
export function isLabel(predicate: string): boolean {
  return /(^|[/#:.])(name|label|prefLabel|title)(@.*)?$/i.test(predicate);
}

const ESCAPES: Record<string, string> = { t: "\t", b: "\b", n: "\n", r: "\r", f: "\f" };
const TERM = /<([^>]*)>|_:(\S+)|"([^"\\]*(?:\\.[^"\\]*)*)"(?:@(\S+)|\^\^<([^>]*)>)?/gs;

function unescaped(text: string): string {
  return text.replace(/\\(u.{4}|U.{8}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

/** Reads N-Triples as the server writes them: whole lines, and no comments. */
export function parseTriples(text: string): Triple[] {
  return text.split("\n").flatMap((line) => {
    const [s, p, o] = [...line.matchAll(TERM)].map(
      ([, iri, label, literal = "", language, datatype]): Term => {
        if (iri !== undefined) return { type: "uri", value: unescaped(iri) };
        if (label !== undefined) return { type: "bnode", value: label };
        return { type: "literal", value: unescaped(literal), "xml:lang": language, datatype };
      },
    );
    return s && p && o ? [{ s, p, o }] : [];
  });
}
