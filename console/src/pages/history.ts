// The statements that this tab has run. They may hold secrets, so they end with it.
import { clip } from "../ui/format";
import { fill, h } from "../ui/dom";

const KEPT = 30;
const LONGEST_KEPT = 50_000;

export const EXAMPLES = [
  "SELECT ?s ?p ?o\nWHERE {\n  ?s ?p ?o .\n}\nLIMIT 100",
  "SELECT ?type (COUNT(*) AS ?count)\nWHERE {\n  ?s a ?type .\n}\nGROUP BY ?type\nORDER BY DESC(?count)",
  "{\n  nodes(func: has(dgraph.type), first: 20) {\n    uid\n    expand(_all_)\n  }\n}",
  "schema {}",
] as const;

/** Stores a short text, and otherwise leaves what was there. */
export function keepDraft(text: string): void {
  if (text.length <= LONGEST_KEPT) sessionStorage.setItem("draft", text);
}

export const draft = () => sessionStorage.getItem("draft") ?? EXAMPLES[0];

/** A menu of the latest statements, and of examples. */
export function historyMenu(onchoose: (text: string) => void) {
  const recent = () => JSON.parse(sessionStorage.getItem("history") ?? "[]") as string[];
  const menu = h("select", { ariaLabel: "History and examples" });
  const group = (label: string, texts: readonly string[]) => {
    const line = (text: string) => text.replace(/^\s*(PREFIX|#).*/gim, "").replace(/\s+/g, " ");
    const options = texts.map((value) => h("option", { value }, clip(line(value), 70)));
    return texts.length > 0 && h("optgroup", { label }, ...options);
  };
  const redraw = () => {
    const title = h("option", { value: "", hidden: true }, "History and examples");
    fill(menu, title, group("History", recent()), group("Examples", EXAMPLES));
    menu.value = "";
  };
  menu.onchange = () => {
    onchoose(menu.value);
    menu.value = "";
  };
  const remember = (text: string) => {
    if (text.length > LONGEST_KEPT) return;
    const texts = [...new Set([text, ...recent()])].slice(0, KEPT);
    sessionStorage.setItem("history", JSON.stringify(texts));
    redraw();
  };
  redraw();
  return { menu, remember };
}
