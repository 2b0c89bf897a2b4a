// A graph whose nodes expand on click, beside what is known of the chosen one.
import { localName } from "../terms";
import { button, definitions, fill, h, mount, notice, type Child } from "../ui/dom";
import { clip, counted } from "../ui/format";
import { Pane } from "../ui/pane";
import { longText } from "../ui/term";
import { Canvas } from "./canvas";
import { MOST_EDGES, MOST_NODES, type Expand, type Neighbourhood, type Subgraph } from "./model";

type NodeButton = (id: string, label: string | undefined) => HTMLElement;

function describe(id: string, found: Neighbourhood, nodeButton: NodeButton): Child[] {
  const { nodes, edges, values, cut } = found;
  return [
    h("h3", {}, longText(nodes.get(id) ?? id)),
    h("p.muted", {}, longText(id)),
    cut && notice("warning", "This node has more than is shown. A query can list the rest."),
    definitions([
      ...values.map(([predicate, text]): [string, Child] => [localName(predicate), longText(text)]),
      ...edges.map(({ source, target, predicate }): [string, Child] => {
        const [arrow, other] = source === id ? ["→", target] : ["←", source];
        return [`${arrow} ${localName(predicate)}`, nodeButton(other, nodes.get(other))];
      }),
    ]),
  ];
}

/** Starts with the node `first` expanded, if one is given. */
export function explorer(graph: Subgraph, expand: Expand, first?: string): Child[] {
  if (graph.nodes.size === 0) return [notice("info", "The result has no nodes to draw.")];
  const limits = `The graph is cut to at most ${MOST_NODES} nodes and ${MOST_EDGES} edges.`;

  const view = mount("explorer", (host) => {
    const surface = h("div.canvas", { role: "img", ariaLabel: "Graph" });
    const size = h("span.muted.size", { role: "status" });
    const details = new Pane();
    const tools = h(
      "div.bar.tools",
      {},
      button("Arrange", () => canvas.arrange()),
      button("Fit", () => canvas.fit()),
      size,
    );
    const panel = h("aside", { tabIndex: -1 }, details.element);
    fill(host, surface, tools, panel);

    const add = (more: Subgraph, expanded?: string) => {
      canvas.add(more, expanded);
      fill(size, `${counted(canvas.size.nodes, "node")}, ${counted(canvas.size.edges, "edge")}`);
    };
    const open = (id: string) => {
      canvas.choose(id);
      void details.show(async (signal) => {
        const found = await expand(id, signal);
        signal.throwIfAborted();
        add(found, id);
        return describe(id, found, nodeButton);
      });
    };
    const nodeButton: NodeButton = (id, label) => {
      const onclick = () => {
        panel.focus();
        open(id);
      };
      return h("button.link", { onclick, title: id }, clip(label || id, 80));
    };

    const canvas = new Canvas(surface, open);
    add(graph);
    canvas.arrange();
    const list = [...graph.nodes].map(([id, label]) => h("li", {}, nodeButton(id, label)));
    details.set(h("p.muted", {}, "Click a node to expand it."), h("ul.plain", {}, ...list));
    if (first) open(first);
    return () => {
      details.set();
      canvas.destroy();
    };
  });
  return [graph.cut && notice("warning", limits), view];
}
