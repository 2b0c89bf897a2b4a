// Reads the plans that the server writes as text.

export interface Step {
  text: string;
  estimated: number;
  /** These two are missing from a plan that did not run. */
  rows?: number;
  milliseconds?: number;
  /** The pipelines that it runs, such as the branches of a union or the far side of a hop. */
  branches: Step[][];
}

export interface Hop {
  /** A node's address, or those of a set of replicas joined by " or ". */
  server: string;
  traffic?: { calls: number; sent: number; received: number };
}

const STEP = /^ *(\S+)(?: +(\d+) +(\d+\.\d+))? {2}( *)(.*)$/s;
const HOP = /^hop to (.*?)(?: \(.*calls (\d+), bytes sent (\d+), received (\d+)\))?$/;

export function hopOf({ text }: Step): Hop | undefined {
  const [, server, calls, sent, received] = HOP.exec(text) ?? [];
  if (!server) return undefined;
  const traffic = { calls: Number(calls), sent: Number(sent), received: Number(received) };
  return calls ? { server, traffic } : { server };
}

/** A DQL query has many plans. */
export function parsePlans(text: string): Step[][] {
  const plans: Step[][] = [];
  let column = 0; // Of an outermost step's text.
  let path: Step[] = []; // The latest step at each depth.
  for (const line of text.split("\n")) {
    if (line.startsWith(" estimated ")) {
      plans.push([]);
      column = line.indexOf("step");
    } else if (line.trim() === "or") {
      path[(line.indexOf("or") - column) / 2]?.branches.push([]);
    } else {
      const [, estimated, rows, milliseconds, indent = "", text = ""] = STEP.exec(line) ?? [];
      if (!estimated) continue;
      const step: Step = { text, estimated: Number(estimated), branches: [] };
      if (rows) Object.assign(step, { rows: Number(rows), milliseconds: Number(milliseconds) });
      path = path.slice(0, indent.length / 2);
      const branches = path.at(-1)?.branches ?? plans;
      if (branches.length === 0) branches.push([]);
      branches.at(-1)?.push(step);
      path.push(step);
    }
  }
  return plans;
}

export function allSteps(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...allSteps(step.branches.flat())]);
}
