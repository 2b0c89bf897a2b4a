// Stored terms on the page. An IRI links to the console's own view of its node, never to itself.
import { abbreviate, COMMON_PREFIXES, localName, type Prefixes, type Term } from "../terms";
import { addressOf, button, fill, h } from "./dom";
import { clip, counted } from "./format";

const LONGEST_SHOWN = 400;

export function longText(text: string): HTMLElement {
  const element = h("bdi.text", {}, clip(text, LONGEST_SHOWN));
  if (text.length > LONGEST_SHOWN) {
    element.append(
      button(`Show all ${counted(text.length, "character")}`, () => fill(element, text)),
    );
  }
  return element;
}

export function shortIri(iri: string, prefixes: Prefixes = COMMON_PREFIXES): string {
  return clip(abbreviate(iri, prefixes) ?? iri, LONGEST_SHOWN);
}

export function nodeLink(iri: string, label: string): HTMLElement {
  return h("a", { href: addressOf("node", { iri }), title: iri }, h("bdi", {}, label));
}

export function termView(term: Term, prefixes?: Prefixes): HTMLElement {
  if (term.type === "uri") return nodeLink(term.value, shortIri(term.value, prefixes));
  if (term.type === "bnode") return h("span.muted", {}, `_:${term.value}`);
  const { datatype = "", "xml:lang": language } = term;
  const note = language ? `@${language}` : localName(datatype);
  return h("span", {}, longText(term.value), note && h("small", { title: datatype }, note));
}
