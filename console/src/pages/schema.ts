// The predicates, types and named graphs, and a sample of the chosen one.
import { select } from "../api/queries";
import { isOpen, readSchema, type Predicate, type Schema } from "../api/schema";
import { bracketed, iriOfPredicate, type Term } from "../terms";
import { addressOf, card, fill, h, type Child } from "../ui/dom";
import { counted, formatCount } from "../ui/format";
import { Pane } from "../ui/pane";
import { nameFilter, table } from "../ui/table";
import { shortIri, termView } from "../ui/term";
import type { Page } from "./page";

const MOST_LISTED = 1000;
const SAMPLE = 10;

/** The statements to count and sample. */
interface Subject {
  name: string;
  noun: string;
  variables: string[];
  pattern: string;
}

async function sample({ name, noun, variables, pattern }: Subject, signal: AbortSignal) {
  const query = `SELECT ?${variables.join(" ?")}\nWHERE {\n  ${pattern} .\n}\nLIMIT`;
  const [[total], rows] = await Promise.all([
    select<"n">(`SELECT (COUNT(*) AS ?n) { ${pattern} }`, signal),
    select(`${query} ${SAMPLE}`, signal),
  ]);
  const href = addressOf("query", { text: `${query} 100` });
  const count = counted(Number(total?.n.value), noun);
  const cells = (row: (typeof rows)[number]) => variables.map((v) => row[v] && termView(row[v]));
  return [
    h("h2", {}, name),
    h("p.bar", {}, h("b", {}, count), h("a", { href }, "Open in the editor")),
    table(variables, rows, cells),
  ];
}

function directives(predicate: Predicate): HTMLElement {
  const flags = (["reverse", "count", "lang", "upsert", "unique"] as const).filter(
    (f) => predicate[f],
  );
  const index = predicate.tokenizer ? [`index(${predicate.tokenizer.join(", ")})`] : [];
  return h("span", {}, ...[...index, ...flags].map((text) => h("span.badge", {}, `@${text}`)));
}

function typeOf(predicate: Predicate): string {
  return isOpen(predicate) ? "any" : predicate.list ? `[${predicate.type}]` : predicate.type;
}

export function schemaPage(): Page {
  const details = new Pane();
  const lists = h("div.stack");
  const main = new Pane();
  let schema: Schema = { predicates: [], types: [] };
  let classes: Record<"type" | "n", Term>[] = [];
  let graphs: Term[] = [];
  const filter = nameFilter("Filter by name", draw);

  const link = (name: string, noun: string, variables: string[], pattern: () => string) => {
    const onclick = () =>
      void details.show(async (signal) =>
        sample({ name, noun, variables, pattern: pattern() }, signal),
      );
    return h("button.link", { onclick }, shortIri(name));
  };
  const predicateLink = (name: string) =>
    link(name, "statement", ["subject", "object"], () => {
      return `?subject ${bracketed(iriOfPredicate(name))} ?object`;
    });

  function section<Item>(
    title: string,
    headings: string[],
    items: Item[],
    nameOf: (item: Item) => string,
    cellsOf: (item: Item) => Child[],
  ): Child {
    const shown = items.filter((item) =>
      [nameOf(item), shortIri(nameOf(item))].some(filter.matches),
    );
    return shown.length > 0 && card(title, table(headings, shown, cellsOf));
  }

  function draw(): void {
    const first = (title: string, items: unknown[]) =>
      items.length < MOST_LISTED ? title : `${title}: the first ${formatCount(MOST_LISTED)}`;
    const typed = bracketed(iriOfPredicate("dgraph.type"));
    fill(
      lists,
      section(
        "Predicates",
        ["name", "type", "directives"],
        schema.predicates,
        ({ predicate }) => predicate,
        (each) => [predicateLink(each.predicate), typeOf(each), directives(each)],
      ),
      section(
        "DQL types",
        ["name", "fields"],
        schema.types,
        ({ name }) => name,
        ({ name, fields }) => [
          link(name, "node", ["node"], () => `?node ${typed} ${JSON.stringify(name)}`),
          h("span.bar", {}, ...fields.map((field) => predicateLink(field.name.replace(/^~/, "")))),
        ],
      ),
      section(
        first("RDF classes", classes),
        ["name", "instances"],
        classes,
        ({ type }) => type.value,
        ({ type, n }) => [
          link(type.value, "instance", ["node"], () => `?node a ${bracketed(type.value)}`),
          formatCount(Number(n.value)),
        ],
      ),
      section(
        first("Named graphs", graphs),
        ["name"],
        graphs,
        ({ value }) => value,
        ({ value }) => [
          link(value, "statement", ["s", "p", "o"], () => `GRAPH ${bracketed(value)} { ?s ?p ?o }`),
        ],
      ),
    );
    if (!lists.hasChildNodes()) lists.append(h("p.empty", {}, "Nothing matches."));
  }

  // These read statements, which may be slow or refused, so the schema does not wait for them.
  const statistics = new Pane();
  async function readStatistics(signal: AbortSignal): Promise<Child[]> {
    const named = `SELECT ?g { GRAPH ?g {} FILTER(isIRI(?g)) } LIMIT ${MOST_LISTED}`;
    graphs = (await select<"g">(named, signal)).map(({ g }) => g);
    draw();
    classes = await select(
      `SELECT ?type (COUNT(*) AS ?n) { ?s a ?type } GROUP BY ?type HAVING(isIRI(?type))
       ORDER BY DESC(?n) ?type LIMIT ${MOST_LISTED}`,
      signal,
    );
    draw();
    return [];
  }

  details.set(h("p.empty", {}, "Choose a name to count and sample its data."));
  const left = h("div.stack", {}, filter.input, main.element, statistics.element);
  return {
    element: h("div.page.schema", {}, left, h("aside.card", {}, details.element)),
    open() {
      void main.show(async (signal) => {
        schema = await readSchema(signal);
        [classes, graphs] = [[], []];
        draw();
        void statistics.show(readStatistics);
        return [lists];
      });
    },
  };
}
