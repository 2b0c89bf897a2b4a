import { fill, h, mount, type Child } from "./dom";
import { Pane } from "./pane";

export type Views = Record<string, (signal: AbortSignal) => Child[] | Promise<Child[]>>;

let preferred = "";

/** Each view is made when first chosen. The last choice is kept for later results. */
export function tabs(views: Views, summary: Child): HTMLElement[] {
  const entries = Object.entries(views).map(([name, view], index) => {
    const pane = new Pane();
    pane.element.role = "tabpanel";
    const choose = () => {
      preferred = name;
      show(index);
    };
    const onkeydown = ({ key }: KeyboardEvent) => {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return;
      const next = entries.at((index + (key === "ArrowLeft" ? -1 : 1)) % entries.length)?.tab;
      next?.focus();
      next?.click();
    };
    const tab: HTMLElement = h("button", { role: "tab", onclick: choose, onkeydown }, name);
    return { view, pane, tab };
  });

  function show(chosen: number): void {
    entries.forEach(({ view, pane, tab }, index) => {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
      pane.element.hidden = index !== chosen;
      if (index === chosen && !pane.busy && !pane.element.hasChildNodes()) {
        void pane.show(async (signal) => view(signal));
      }
    });
  }

  show(Math.max(0, Object.keys(views).indexOf(preferred)));
  const list = h("div", { role: "tablist" }, ...entries.map(({ tab }) => tab));
  // Views that are still loading end with their tabs.
  const bar = mount("bar tabs", () => () => entries.forEach(({ pane }) => pane.set()));
  fill(bar, list, summary);
  return [bar, ...entries.map(({ pane }) => pane.element)];
}
