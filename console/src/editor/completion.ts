// Completes keywords, variables, prefixes and the predicates of the schema.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { knownSchema, type Schema } from "../api/schema";
import { classify } from "../statement";
import {
  abbreviate,
  COMMON_PREFIXES,
  declaredPrefixes,
  dqlName,
  iriOfPredicate,
  localName,
  type Prefixes,
} from "../terms";
import { DQL_FUNCTIONS, DQL_KEYWORDS, SPARQL_FUNCTIONS, SPARQL_KEYWORDS } from "./languages";

const options = (labels: Iterable<string>, type: string): Completion[] =>
  [...labels].map((label) => ({ label, type }));

const predicateIris = (schema: Schema) =>
  schema.predicates.map(({ predicate }) => iriOfPredicate(predicate));

/** The common prefixes, and one made up for each other namespace of `iris`. */
function suggestedPrefixes(iris: string[]): Prefixes {
  const prefixes = new Map(COMMON_PREFIXES);
  const namespaces = new Set(iris.map((iri) => iri.slice(0, -localName(iri).length)));
  for (const common of ["", ...prefixes.values()]) namespaces.delete(common);
  for (const namespace of namespaces) {
    const stem = /([a-z]+)(\.\w+)?[^a-z]*$/i.exec(namespace)?.[1]?.toLowerCase() ?? "ns";
    prefixes.set(prefixes.has(stem) ? `${stem}${prefixes.size}` : stem, namespace);
  }
  return prefixes;
}

/** A prefixed name, which brings its declaration along if the text lacks it. */
function declaring(label: string, undeclared: Prefixes): Completion {
  const [prefix = ""] = label.split(":");
  const namespace = undeclared.get(prefix);
  const declaration = namespace ? `PREFIX ${prefix}: <${namespace}>\n` : "";
  return {
    label,
    type: label.endsWith(":") ? "namespace" : "property",
    apply: (view, _, from, to) =>
      view.dispatch({
        changes: [
          { from: 0, insert: declaration },
          { from, to, insert: label },
        ],
        selection: { anchor: declaration.length + from + label.length },
        userEvent: "input.complete",
      }),
  };
}

function sparqlOptions(text: string, before: string, word: string, schema: Schema): Completion[] {
  if (/^[?$]/.test(word)) {
    const others = text.slice(0, before.length) + text.slice(before.length + word.length);
    return options(new Set(others.match(/[?$][\p{L}\d_]+/gu)), "variable");
  }
  const iris = predicateIris(schema);
  const declared = declaredPrefixes(text);
  const undeclared = new Map([...suggestedPrefixes(iris)].filter(([name]) => !declared.has(name)));
  if (/\bPREFIX\s+$/i.test(before)) {
    return options(
      [...undeclared].map(([prefix, namespace]) => `${prefix}: <${namespace}>`),
      "namespace",
    );
  }
  if (word.startsWith("<")) {
    return options(
      iris.map((iri) => `<${iri}>`),
      "property",
    );
  }
  const prefixes = new Map([...declared, ...undeclared]);
  return [
    ...options(SPARQL_KEYWORDS, "keyword").map((option) => ({ ...option, boost: 1 })),
    ...options(SPARQL_FUNCTIONS, "function"),
    ...[...prefixes.keys()].map((prefix) => declaring(`${prefix}:`, undeclared)),
    ...iris.map((iri) => declaring(abbreviate(iri, prefixes) ?? `<${iri}>`, undeclared)),
  ];
}

function dqlOptions({ predicates, types }: Schema): Completion[] {
  return [
    ...options(DQL_KEYWORDS, "keyword"),
    ...options(DQL_FUNCTIONS, "function"),
    ...predicates.map(({ predicate, type }) => ({
      label: dqlName(predicate),
      detail: type === "default" ? "" : type,
      type: "property",
    })),
    ...types.map(({ name }) => ({ label: dqlName(name), type: "class" })),
  ];
}

export async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const { state, pos } = context;
  if (["comment", "string"].includes(syntaxTree(state).resolveInner(pos, -1).name)) return null;
  const text = state.doc.toString();
  const isDql = classify(text).language === "DQL";
  const word = context.matchBefore(
    isDql ? /<[^\s<>]*|@?[\p{L}\d_.]*/u : /<[^\s<>?=]*|[?$]?[\p{L}\d_:-]*/u,
  );
  if (!word || (!context.explicit && /^([\d.-].*|<|a|)$/.test(word.text))) return null;
  const schema = await knownSchema();
  const found = isDql
    ? dqlOptions(schema)
    : sparqlOptions(text, text.slice(0, word.from), word.text, schema);
  // After a whole word, Enter must start a new line.
  const whole = found.some(
    ({ label, type }) => type !== "namespace" && label.toLowerCase() === word.text.toLowerCase(),
  );
  return whole && !context.explicit ? null : { from: word.from, options: found };
}
