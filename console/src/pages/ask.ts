// Keywords, their readings, and the ways on from one. All choices are in the address.
import { ask, type Choice, type Readings, type Selection } from "../api/ask";
import { addressOf, button, card, h, notice, type Child } from "../ui/dom";
import { clip, counted, formatCount } from "../ui/format";
import { Pane } from "../ui/pane";
import { longText, nodeLink, shortIri } from "../ui/term";
import type { Page } from "./page";

const PAGE = 20;

type Changes = Record<string, string | string[] | null>;
/** The address after `changes`, at the first page of results unless they say otherwise. */
type Link = (changes: Changes) => string;

const UNSORTED: Changes = { sort: null, order: null };

function linksFrom(parameters: URLSearchParams): Link {
  return (changes) => {
    const next = new URLSearchParams(parameters);
    const all: Changes = { offset: null, ...changes };
    for (const [name, values] of Object.entries(all)) {
      next.delete(name);
      for (const value of [values ?? []].flat()) next.append(name, value);
    }
    return addressOf("ask", next);
  };
}

function choice(label: string, count: number, href: string, chosen = false): HTMLElement {
  const text = [h("bdi", {}, clip(label, 200)), h("span.count", {}, formatCount(count))];
  return h("a.choice", { href, ariaCurrent: chosen ? "true" : null }, ...text);
}

function stepsTaken({ steps }: Selection, link: Link): Child {
  const chips = steps.map(({ kind, description }, index) => {
    // What follows a pivot is about the set that it gave.
    const kept = steps.filter((_, other) => (kind === "pivot" ? other < index : other !== index));
    const href = link({ ...(kind === "pivot" && UNSORTED), step: kept.map(({ step }) => step) });
    return h("a.badge.chip", { href, ariaLabel: `Undo ${description}` }, `${description} ✕`);
  });
  return chips.length > 0 && h("p.bar", {}, ...chips);
}

function sorting({ sorts, sort, order }: Selection, link: Link): Child {
  const options = sorts.map(({ label, sort: value }) => h("option", { value }, label));
  if (sort && !sorts.some((each) => each.sort === sort)) {
    options.push(h("option", { value: sort }, "as asked"));
  }
  if (options.length === 0) return null;
  const menu = h("select", {}, h("option", { value: "" }, "default"), ...options);
  menu.value = sort ?? "";
  menu.onchange = () => (location.hash = link(menu.value ? { sort: menu.value, order } : UNSORTED));
  const turn = () => (location.hash = link({ sort, order: order === "asc" ? "desc" : "asc" }));
  const direction = sort && button(order === "asc" ? "↑ Ascending" : "↓ Descending", turn);
  return h("span.bar.sorting", {}, h("label.bar", {}, "Sort by", menu), direction);
}

function results(selection: Selection, offset: number, link: Link): HTMLElement {
  const { description, count, sparql } = selection;
  const items = selection.results.map(({ term, label, sort_value: value }) => {
    const named = term.type === "uri";
    return h(
      "li",
      {},
      named ? nodeLink(term.value, clip(label, 200)) : longText(label),
      h("span.muted", {}, named && shortIri(term.value)),
      value && h("b", {}, clip(value, 80)),
    );
  });
  const pageLink = (label: string, at: number) =>
    h("a", { href: link({ offset: String(Math.max(0, at)) }) }, label);
  const end = offset + items.length;
  return h(
    "section.card",
    { ariaLabel: "Results" },
    h("h1", {}, description),
    stepsTaken(selection, link),
    h("div.bar", {}, h("span.muted", {}, counted(count, "result")), sorting(selection, link)),
    h("ol.results", {}, ...items),
    h(
      "p.bar",
      {},
      offset > 0 && pageLink("Previous", offset - PAGE),
      items.length > 0 && items.length < count && h("span.muted", {}, `${offset + 1} to ${end}`),
      end < count && pageLink("Next", end),
    ),
    h(
      "details",
      {},
      h("summary", {}, "SPARQL"),
      h("pre", {}, sparql),
      h("a", { href: addressOf("query", { text: sparql }) }, "Open in the editor"),
    ),
  );
}

function exploration(readings: Readings, parameters: URLSearchParams): Child[] {
  const { ignored, interpretations, selection } = readings;
  if (!selection) return [notice("info", "Nothing in the graph matches these words.")];
  const link = linksFrom(parameters);
  const taken = selection.steps.map(({ step }) => step);
  const stepTo = ({ label, count, step }: Choice, changes: Changes = {}) => {
    const href = link({ ...changes, reading: selection.reading, step: [...taken, step] });
    return choice(label, count, href);
  };
  const others = interpretations.map(({ id, description, count }) => {
    const href = link({ ...UNSORTED, reading: id, step: null });
    return choice(description, count, href, id === selection.reading);
  });
  const facets = selection.facets.flatMap(({ label, values }) => [
    h("h3", {}, label),
    ...values.map((value) => stepTo(value)),
  ]);
  const pivots = selection.pivots.map((pivot) => stepTo(pivot, UNSORTED));
  return [
    ignored.length > 0 && notice("warning", `The best reading leaves out: ${ignored.join(", ")}`),
    selection.more &&
      notice(
        "info",
        "Facets and pivots that take long to count are left out. ",
        h("a", { href: link({ explore: "all", offset: parameters.get("offset") }) }, "Count them"),
      ),
    h(
      "div.exploration",
      {},
      h(
        "div.stack",
        {},
        card("Readings", ...others),
        pivots.length > 0 && card("Pivots", ...pivots),
      ),
      results(selection, Number(parameters.get("offset")), link),
      facets.length > 0 && card("Facets", ...facets),
    ),
  ];
}

export function askPage(): Page {
  const output = new Pane();
  const placeholder = "Keywords, such as: books by french authors";
  const words = h("input", { type: "search", ariaLabel: "Keywords", placeholder });

  function open(parameters: URLSearchParams): void {
    words.value = parameters.get("q") ?? "";
    if (!words.value.trim()) {
      output.set(h("p.empty", {}, "The graph's own labels, types and edges give the answer."));
      words.focus();
      return;
    }
    const request = new URLSearchParams(parameters);
    request.set("limit", String(PAGE));
    void output.show(async (signal) => exploration(await ask(request, signal), parameters));
  }

  const onsubmit = (event: Event) => {
    event.preventDefault();
    const parameters = new URLSearchParams({ q: words.value });
    if (location.hash === addressOf("ask", parameters)) open(parameters);
    else location.hash = addressOf("ask", parameters);
  };
  const form = h("form.bar.question", { onsubmit }, words, h("button.primary", {}, "Ask"));
  return { element: h("div.page.stack", {}, form, output.element), open };
}
