// The views of a SPARQL query's result.
import type { Reply } from "../api/http";
import type { Row, SparqlResults } from "../api/queries";
import { jsonView } from "../editor/view";
import { explorer } from "../graph/explorer";
import { expandIri, graphOfRows, graphOfTriples } from "../graph/sparql";
import type { Statement } from "../statement";
import { COMMON_PREFIXES, declaredPrefixes, parseTriples } from "../terms";
import { h, notice } from "../ui/dom";
import { counted, formatBytes } from "../ui/format";
import { table } from "../ui/table";
import { termView } from "../ui/term";
import { MOST_RESULT_BYTES, type Answer } from "./answer";

const pretty = (value: unknown) => jsonView(JSON.stringify(value, null, 2));

export function sparqlAnswer(statement: Statement, { text, type, cut }: Reply): Answer {
  const prefixes = new Map([...COMMON_PREFIXES, ...declaredPrefixes(statement.text)]);
  const rowTable = (variables: string[], rows: Row[]) =>
    table(variables, rows, (row) =>
      variables.map(
        (name) => Object.hasOwn(row, name) && row[name] && termView(row[name], prefixes),
      ),
    );
  const counts = (count: number, noun: string) => ({
    summary: `${cut ? "the first " : ""}${counted(count, noun)}`,
    warning:
      cut &&
      notice(
        "warning",
        `The result passes ${formatBytes(MOST_RESULT_BYTES)}, so it is cut after ` +
          `${counted(count, noun)}. Narrow the query, or run it with hopgraph query.`,
      ),
  });
  // In both formats, the server gives each row a line.
  const whole = cut ? text.slice(0, text.lastIndexOf("\n") + 1) : text;

  if (type.startsWith("application/n-triples")) {
    const triples = parseTriples(whole);
    const rows = triples.map(({ s, p, o }) => ({ subject: s, predicate: p, object: o }));
    return {
      ...counts(rows.length, "triple"),
      views: {
        Table: () => [rowTable(["subject", "predicate", "object"], rows)],
        JSON: () => [pretty(rows)],
        Graph: async (signal) => explorer(await graphOfTriples(triples, signal), expandIri),
      },
    };
  }
  const closed = cut ? `${whole.replace(/,\n$/, "").replace(/\]\}\}\n$/, "")}]}}` : whole;
  const result = JSON.parse(closed) as SparqlResults;
  const asJson = () => [pretty(result)];
  if (!result.results) {
    const verdict = () => [h("p.verdict", {}, String(result.boolean))];
    return { summary: "1 answer", views: { Table: verdict, JSON: asJson } };
  }
  const rows = result.results.bindings;
  return {
    ...counts(rows.length, "row"),
    views: {
      Table: () => [rowTable(result.head.vars ?? [], rows)],
      JSON: asJson,
      Graph: async (signal) => explorer(await graphOfRows(rows, signal), expandIri),
    },
  };
}
