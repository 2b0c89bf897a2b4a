// The views of a DQL reply.
import type { Reply } from "../api/http";
import { isObject, itemsOf, textOf } from "../api/json";
import { dataOf, execute } from "../api/queries";
import { jsonView } from "../editor/view";
import { expandUid, graphOfAnswer } from "../graph/dql";
import { explorer } from "../graph/explorer";
import type { Statement } from "../statement";
import { h, notice, type Child } from "../ui/dom";
import { counted, formatBytes } from "../ui/format";
import { table } from "../ui/table";
import { longText } from "../ui/term";
import { MOST_RESULT_BYTES, type Answer } from "./answer";

const TOO_LARGE = `The answer passes ${formatBytes(MOST_RESULT_BYTES)}`;
const ADVICE = "Narrow the query with first:, or run it with hopgraph query.";

function cell(value: unknown): Child {
  if (value === undefined) return null;
  if (!itemsOf(value).some(isObject)) return longText(itemsOf(value).map(textOf).join("\n"));
  const label = h("summary", {}, counted(itemsOf(value).length, "item"));
  const ontoggle = () => {
    if (nested.children.length === 1) nested.append(objectTable(value));
  };
  const nested = h("details", { ontoggle }, label);
  return nested;
}

/** A row for each object and a column for each field. Nested objects unfold in place. */
function objectTable(value: unknown): HTMLElement {
  const rows = itemsOf(value).map(
    (item) => new Map(Object.entries(isObject(item) ? item : { item })),
  );
  const fields = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  return table(fields, rows, (row) => fields.map((field) => cell(row.get(field))));
}

/** Only a second run gives the uids that the query did not ask for. */
async function drawn(statement: Statement, signal: AbortSignal): Promise<Child[]> {
  const reply = await execute(statement, { signal, mostBytes: MOST_RESULT_BYTES }, "debug=true");
  if (reply.cut) return [notice("warning", `${TOO_LARGE} with its uids. ${ADVICE}`)];
  return explorer(graphOfAnswer(dataOf(reply)), expandUid);
}

export function dqlAnswer(statement: Statement, reply: Reply): Answer {
  if (reply.cut) {
    const warning = notice("warning", `${TOO_LARGE}, so it is cut there. ${ADVICE}`);
    const summary = statement.kind === "query" ? "the beginning" : "committed";
    return { summary, warning, views: { JSON: () => [jsonView(reply.text)] } };
  }
  const data = dataOf(reply);
  const asJson = () => [jsonView(JSON.stringify(data, null, 2))];
  if (statement.kind !== "query") return { summary: "committed", views: { JSON: asJson } };
  const blocks = Object.entries(data);
  const results = blocks.reduce((sum, [, block]) => sum + itemsOf(block).length, 0);
  return {
    summary: counted(results, "result"),
    views: {
      Table: () => blocks.flatMap(([name, block]) => [h("h3.block", {}, name), objectTable(block)]),
      JSON: asJson,
      Graph: (signal) => drawn(statement, signal),
    },
  };
}
