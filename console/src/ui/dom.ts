// Building elements. A string always becomes a text node, never markup.

export type Child = Node | string | false | null | undefined;

/** `h("a.small.muted", { href }, "text")` */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag as Tag), properties);
  element.classList.add(...classes);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => !!child));
}

export function button(label: string, onclick: () => void, title = ""): HTMLButtonElement {
  return h("button", { type: "button", onclick, title }, label);
}

export function notice(kind: "info" | "warning" | "error", ...children: Child[]): HTMLElement {
  return h(`p.notice.${kind}`, { role: kind === "error" ? "alert" : "status" }, ...children);
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return h("section.card", { ariaLabel: title }, h("h2", {}, title), ...children);
}

export function definitions(entries: [string, Child][]): HTMLElement {
  return h(
    "dl",
    {},
    ...entries.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** The address of one of the console's pages. No other kind of link is ever made from data. */
export function addressOf(page: string, parameters: Record<string, string> | URLSearchParams) {
  return `#${page}?${new URLSearchParams(parameters).toString()}`;
}

class Mount extends HTMLElement {
  start?: (host: HTMLElement) => () => void;
  private stop?: () => void;

  connectedCallback(): void {
    this.stop = this.start?.(this);
  }
  disconnectedCallback(): void {
    this.stop?.();
  }
}
customElements.define("hg-mount", Mount);

/** An element that calls `start` on entering the page, and what that returns on leaving it. */
export function mount(className: string, start: (host: HTMLElement) => () => void): HTMLElement {
  return Object.assign(new Mount(), { className, start });
}
