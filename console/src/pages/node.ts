// One node, to explore from.
import { explorer } from "../graph/explorer";
import { expandIri } from "../graph/sparql";
import { localName } from "../terms";
import { fill, h } from "../ui/dom";
import type { Page } from "./page";

export function nodePage(): Page {
  const frame = h("div.card.output");
  return {
    element: h("div.page.full", {}, frame),
    open(parameters) {
      const iri = parameters.get("iri") ?? "";
      const nodes = new Map(iri ? [[iri, localName(iri)]] : []);
      fill(frame, ...explorer({ nodes, edges: [], cut: false }, expandIri, iri));
    },
  };
}
