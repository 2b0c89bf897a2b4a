// A plan as a sequence diagram: a lane for each place that runs steps, and arrows for the hops.
import type { Statement } from "../statement";
import { abbreviate, COMMON_PREFIXES, declaredPrefixes } from "../terms";
import { h, notice } from "../ui/dom";
import { clip, counted, formatBytes, formatCount } from "../ui/format";
import type { Answer } from "./answer";
import { allSteps, hopOf, parsePlans, type Step } from "./plan";

const MOST_PLANS = 50;

const rowsOf = ({ rows, estimated }: Step) =>
  rows === undefined ? `about ${counted(estimated, "row")}` : counted(rows, "row");

function stepCard(step: Step, text: string, slowest: number): HTMLElement {
  const { milliseconds, estimated } = step;
  const measured = milliseconds !== undefined;
  const figures = h(
    "div.figures",
    {},
    h("b", {}, rowsOf(step)),
    measured && h("span", {}, `estimated ${formatCount(estimated)}`),
    measured && h("span.time", {}, `${milliseconds.toFixed(3)} ms`),
    measured && h("meter", { value: milliseconds / slowest, ariaLabel: "Share of the slowest" }),
  );
  return h("div.step", { title: step.text }, h("code", {}, clip(text, 400)), figures);
}

function diagram(plans: Step[][], shorten: (text: string) => string): HTMLElement {
  const steps = allSteps(plans.flat());
  const servers = [...new Set(steps.flatMap((step) => hopOf(step)?.server ?? []))];
  const slowest = steps.reduce((most, step) => Math.max(most, step.milliseconds ?? 0), 0.001);
  const grid = h("div.diagram");
  grid.style.setProperty("--lanes", String(servers.length + 1));

  // A lane has two columns, so that an arrow can start at its middle.
  let row = 1;
  const place = (element: HTMLElement, from: number, to: number) => {
    element.style.gridArea = `${++row} / ${from} / auto / ${to}`;
    grid.append(element);
    return element;
  };
  const inLane = (element: HTMLElement, lane: number) => place(element, 2 * lane + 1, 2 * lane + 3);
  const arrow = (kind: string, from: number, to: number, label: string) => {
    const element = h(
      `div.arrow.${kind}.${to < from ? "left" : "right"}`,
      {},
      h("span", {}, label),
    );
    place(element, 2 * Math.min(from, to) + 2, 2 * Math.max(from, to) + 2);
  };
  let hops = 0;
  const draw = (step: Step, lane: number, depth: number) => {
    const hop = hopOf(step);
    if (hop) {
      const far = servers.indexOf(hop.server) + 1;
      const { calls = 0, sent = 0, received = 0 } = hop.traffic ?? {};
      const bytes = (count: number) => (count > 0 ? ` · ${formatBytes(count)}` : "");
      const made = hop.traffic ? ` · ${counted(calls, "call")}` : "";
      arrow("out", lane, far, `hop ${++hops}${made}${bytes(sent)}`);
      for (const inner of step.branches.flat()) draw(inner, far, 0);
      arrow("back", far, lane, rowsOf(step) + bytes(received));
      return;
    }
    const card = inLane(stepCard(step, shorten(step.text), slowest), lane);
    card.style.setProperty("--depth", String(Math.min(depth, 6)));
    step.branches.forEach((branch, index) => {
      if (index > 0) inLane(h("div.caption", {}, "or"), lane);
      for (const inner of branch) draw(inner, lane, depth + 1);
    });
  };
  plans.forEach((plan, index) => {
    if (plans.length > 1) place(h("div.caption.plan", {}, `plan ${index + 1}`), 1, -1);
    for (const step of plan) draw(step, 0, 0);
  });

  const names = servers.map((server) => (server === "local" ? "storage, in this process" : server));
  const lanes = ["coordinator", ...names].map((name, index) => {
    const lane = h("div.lane", {}, h("h3", {}, name.replaceAll(" or ", "\nor ")));
    lane.style.gridArea = `1 / ${2 * index + 1} / ${row + 2} / span 2`;
    return lane;
  });
  const replicas = Math.max(1, ...names.map((name) => name.split(" or ").length));
  grid.style.setProperty("--heading-lines", String(replicas));
  grid.prepend(...lanes);
  return h("div.scroll", {}, grid);
}

export function planAnswer(statement: Statement, text: string): Answer {
  const prefixes = new Map([...COMMON_PREFIXES, ...declaredPrefixes(statement.text)]);
  const shorten = (step: string) =>
    step.replace(/"(?:[^"\\]|\\.)*"|<([^\s<>]+)>/g, (all, iri?: string) =>
      iri ? (abbreviate(iri, prefixes) ?? all) : all,
    );
  const plans = parsePlans(text);
  const cut = `Only the first ${MOST_PLANS} plans are drawn. The text has them all.`;
  const unrun = `This ${statement.kind} was only planned, and has changed nothing.`;
  return {
    summary: counted(plans.length, "plan"),
    warning: statement.kind !== "query" && notice("info", unrun),
    views: {
      Hops: () => [
        plans.length > MOST_PLANS && notice("warning", cut),
        plans.length > 0
          ? diagram(plans.slice(0, MOST_PLANS), shorten)
          : notice("info", "It reads nothing, so it has no plan."),
      ],
      Text: () => [h("pre.scroll", {}, text)],
    },
  };
}
