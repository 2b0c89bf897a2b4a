// Each node's state and lag, and which pieces of which tablets it holds.
import { readCluster, type ClusterStatus, type Piece, type StorageNode } from "../api/cluster";
import { card, definitions, fill, h, notice, type Child } from "../ui/dom";
import { counted, formatBytes, formatCount, messageOf } from "../ui/format";
import { nameFilter, table } from "../ui/table";
import { shortIri } from "../ui/term";
import type { Page } from "./page";

const REFRESH_MILLISECONDS = 3000;

const badge = (tone: string, text: string) => h(`span.badge.${tone}`, {}, text);

function nodeCard(node: StorageNode, foremost: number): HTMLElement {
  const facts: [string, Child][] = [["pieces", formatCount(node.pieces)]];
  if (node.up) {
    const lag = foremost - node.applied;
    facts.unshift(
      ["lag", lag > 0 ? badge("warning", counted(lag, "commit")) : "none"],
      ["applied", formatCount(node.applied)],
    );
    const { hop_calls: calls, hop_bytes_out: bytes = 0 } = node;
    if (calls) facts.push(["hops served", `${formatCount(calls)} · ${formatBytes(bytes)}`]);
  }
  if (node.zone) facts.push(["zone", node.zone]);
  const states = [
    node.up ? badge("good", "up") : badge("error", "down"),
    node.sequencer && badge("plain", "sequencer"),
    node.draining && badge("warning", "draining"),
    node.damaged && badge("error", "damaged"),
  ];
  return card(
    `Node ${node.id}`,
    h("p.bar", {}, h("code", {}, node.address), ...states),
    definitions(facts),
    node.error && notice("error", node.error),
  );
}

function copyOn({ id, up }: StorageNode, piece: Piece): Child {
  if (piece.copying_to === id) return badge("warning", "copying");
  return piece.nodes.includes(id) && (up ? badge("good", "copy") : badge("error", "away"));
}

function subjectsOf({ from }: Piece, next?: Piece): Child {
  if (from) return `from ${shortIri(from)}`;
  return next?.from ? `before ${shortIri(next.from)}` : h("span.muted", {}, "all");
}

function placement({ nodes, tablets }: ClusterStatus, matches: (name: string) => boolean) {
  const rows = tablets
    .filter(({ predicate }) => [predicate, shortIri(predicate)].some(matches))
    .flatMap(({ predicate, pieces }) =>
      pieces.map((piece, index) => ({ predicate, piece, next: pieces[index + 1] })),
    );
  const headings = ["predicate", "subjects", ...nodes.map(({ id }) => `node ${id}`)];
  return table(headings, rows, ({ predicate, piece, next }) => [
    shortIri(predicate),
    subjectsOf(piece, next),
    ...nodes.map((node) => copyOn(node, piece)),
  ]);
}

export function clusterPage(): Page {
  const summary = h("div");
  const overdue = notice("warning", "The server is slow to answer, so this may be out of date.");
  const nodes = h("div.nodes");
  const pieces = h("div");
  let status: ClusterStatus | undefined;
  let drawn = "";
  let reading = false;

  const drawPieces = () => fill(pieces, status && placement(status, filter.matches));
  const filter = nameFilter("Filter by predicate", drawPieces);
  const body = h("div.stack", { hidden: true }, nodes, card("Tablets", filter.input, pieces));
  const element = h("div.page.stack", {}, summary, body);

  function draw(latest: ClusterStatus): void {
    status = latest;
    const counts = [
      counted(latest.nodes.length, "node"),
      counted(latest.tablets.length, "tablet"),
      `${counted(latest.replicas, "replica")} of each`,
    ];
    const state = latest.settled ? badge("good", "settled") : badge("warning", "not settled");
    fill(summary, h("div.bar", {}, h("h1", {}, counts.join(" · ")), state));
    const foremost = Math.max(...latest.nodes.filter(({ up }) => up).map(({ applied }) => applied));
    fill(nodes, ...latest.nodes.map((node) => nodeCard(node, foremost)));
    // Drawing the table anew would lose the reader's place in it.
    const layout = JSON.stringify([latest.tablets, latest.nodes.map(({ id, up }) => [id, up])]);
    if (layout !== drawn) drawPieces();
    drawn = layout;
  }

  async function refresh(): Promise<void> {
    if (reading || element.hidden || document.hidden) return;
    reading = true;
    const patience = setTimeout(() => element.prepend(overdue), REFRESH_MILLISECONDS);
    try {
      draw(await readCluster());
      body.hidden = false;
    } catch (error) {
      fill(summary, notice("error", messageOf(error)));
      body.hidden = true;
    }
    clearTimeout(patience);
    overdue.remove();
    reading = false;
  }

  setInterval(() => void refresh(), REFRESH_MILLISECONDS);
  return { element, open: () => void refresh() };
}
