// Nodes and edges on a canvas, where labels can only be text.
import cytoscape, { type Position, type StylesheetJson } from "cytoscape";
import { localName } from "../terms";
import { clip } from "../ui/format";
import type { Subgraph } from "./model";

const SPACING = 95;
const LARGEST_FIT = 1.25;
const SMALLEST_LEGIBLE = 0.6;

function style(): StylesheetJson {
  const page = getComputedStyle(document.documentElement);
  const colour = (name: string) => page.getPropertyValue(`--${name}`);
  const text = {
    label: "data(label)",
    "font-family": page.fontFamily,
    "min-zoomed-font-size": 5,
    "text-outline-color": colour("surface"),
    "text-outline-width": 2,
  };
  return [
    {
      selector: "node",
      style: {
        ...text,
        width: 22,
        height: 22,
        color: colour("text"),
        "font-size": 13,
        "text-valign": "bottom",
        "text-margin-y": 4,
        "background-color": colour("surface"),
        "border-color": colour("accent"),
        "border-width": 3,
      },
    },
    { selector: "node.expanded", style: { "background-color": colour("accent") } },
    { selector: "node.chosen", style: { "border-color": colour("amber"), "border-width": 4 } },
    {
      selector: "edge",
      style: {
        ...text,
        width: 1.25,
        color: colour("muted"),
        "font-size": 10,
        "text-rotation": "autorotate",
        "curve-style": "bezier",
        "line-color": colour("edge"),
        "target-arrow-color": colour("edge"),
        "target-arrow-shape": "triangle",
      },
    },
  ];
}

/** The nearest place to `centre` that is clear of all `taken`. */
function freePlace(centre: Position, taken: Position[]): Position {
  for (let radius = 1.5 * SPACING; ; radius += SPACING) {
    const places = Math.floor((2 * Math.PI * radius) / SPACING);
    for (let i = 0; i < places; ++i) {
      const angle = (2 * Math.PI * i) / places;
      const [x, y] = [centre.x + radius * Math.cos(angle), centre.y + radius * Math.sin(angle)];
      if (taken.every((other) => Math.hypot(other.x - x, other.y - y) >= SPACING)) return { x, y };
    }
  }
}

export class Canvas {
  private readonly cy: cytoscape.Core;
  private readonly restyle = () => this.cy.style(style());
  /** A hidden canvas has no room to arrange anything in. */
  private awaitsRoom = false;

  constructor(container: HTMLElement, onclick: (id: string) => void) {
    this.cy = cytoscape({ container, style: style(), minZoom: 0.05, maxZoom: 4 });
    this.cy.on("tap", "node", ({ target }) => onclick((target as cytoscape.NodeSingular).id()));
    this.cy.on("resize", () => (this.awaitsRoom ? this.arrange() : this.fit()));
    addEventListener("themechange", this.restyle);
  }

  destroy(): void {
    removeEventListener("themechange", this.restyle);
    this.cy.destroy();
  }

  /** Puts what is new around the node `expanded`, and moves nothing else. */
  add({ nodes, edges }: Subgraph, expanded = ""): void {
    const { cy } = this;
    const origin = cy.getElementById(expanded).addClass("expanded");
    const centre = origin.empty() ? { x: 0, y: 0 } : origin.position();
    const taken = cy.nodes().map((node) => node.position());
    cy.batch(() => {
      for (const [id, text] of nodes) {
        const label = clip(text.replace(/\s+/g, " "), 28);
        if (cy.hasElementWithId(id)) {
          if (text !== id) cy.getElementById(id).data({ label });
          continue;
        }
        const position = freePlace(centre, taken);
        taken.push(position);
        cy.add({ group: "nodes", data: { id, label }, position });
      }
      for (const { source, target, predicate } of edges) {
        const id = `${source} ${predicate} ${target}`;
        const data = { id, source, target, label: clip(localName(predicate), 24) };
        if (!cy.hasElementWithId(id)) cy.add({ group: "edges", data });
      }
    });
    this.fit();
    if (origin.nonempty() && cy.zoom() < SMALLEST_LEGIBLE) this.fit(origin.closedNeighborhood());
  }

  choose(id: string): void {
    this.cy.nodes().removeClass("chosen");
    this.cy.getElementById(id).addClass("chosen");
  }

  arrange(): void {
    this.awaitsRoom = this.cy.container()?.clientWidth === 0;
    if (this.awaitsRoom) return;
    const forces = { idealEdgeLength: () => SPACING, nodeRepulsion: () => 40_000, numIter: 400 };
    const name = this.cy.edges().empty() ? "grid" : "cose";
    this.cy.layout({ name, animate: false, nodeDimensionsIncludeLabels: true, ...forces }).run();
    this.fit();
  }

  fit(part = this.cy.elements()): void {
    this.cy.fit(part, 24);
    if (this.cy.zoom() <= LARGEST_FIT) return;
    this.cy.zoom(LARGEST_FIT);
    this.cy.center(part);
  }

  get size(): { nodes: number; edges: number } {
    return { nodes: this.cy.nodes().length, edges: this.cy.edges().length };
  }
}
