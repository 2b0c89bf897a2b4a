import { fill, h, notice, type Child } from "./dom";
import { messageOf } from "./format";

/** A region that shows the outcome of the latest work that it was given. */
export class Pane {
  readonly element = h("div.pane");
  private running?: AbortController;

  /** Ends any earlier work. The old content stays, dimmed, until this has some or fails. */
  async show(work: (signal: AbortSignal) => Promise<Child[]>): Promise<void> {
    this.running?.abort();
    const { signal } = (this.running = new AbortController());
    this.element.ariaBusy = "true";
    const children = await work(signal).catch((error: unknown) => [
      notice("error", messageOf(error)),
    ]);
    if (!signal.aborted) this.set(...children);
  }

  /** Ends any work. */
  set(...children: Child[]): void {
    this.running?.abort();
    this.running = undefined;
    this.element.ariaBusy = null;
    fill(this.element, ...children);
  }

  get busy(): boolean {
    return this.running !== undefined;
  }
}
