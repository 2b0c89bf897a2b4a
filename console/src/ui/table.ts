import { button, fill, h, type Child } from "./dom";
import { counted, formatCount } from "./format";

const PAGE = 200;

/** A table that draws its rows a page at a time. */
export function table<Item>(
  headings: Child[],
  items: readonly Item[],
  cellsOf: (item: Item) => Child[],
): HTMLElement {
  const body = h("tbody");
  const rest = h("span.muted");
  const showMore = () => {
    for (const item of items.slice(body.rows.length, body.rows.length + PAGE)) {
      body.append(h("tr", {}, ...cellsOf(item).map((cell) => h("td", {}, cell))));
    }
    fill(rest, `${formatCount(body.rows.length)} of ${counted(items.length, "row")} shown`);
    footer.hidden = body.rows.length === items.length;
  };
  const footer = h("p.bar", {}, button("Show more", showMore), rest);
  showMore();
  const head = h("thead", {}, h("tr", {}, ...headings.map((heading) => h("th", {}, heading))));
  return h("div.table", {}, h("table", {}, head, body), footer);
}

/** A search box, and a test of names against what is typed in it. */
export function nameFilter(label: string, onchange: () => void) {
  const input = h("input", {
    type: "search",
    placeholder: label,
    ariaLabel: label,
    oninput: onchange,
  });
  const matches = (name: string) => name.toLowerCase().includes(input.value.trim().toLowerCase());
  return { input, matches };
}
