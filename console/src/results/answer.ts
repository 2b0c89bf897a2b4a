import type { Child } from "../ui/dom";
import type { Views } from "../ui/tabs";

/** Past this, the console ends a query and shows what it has. */
export const MOST_RESULT_BYTES = 4 << 20;

/** A reply, ready to be shown. */
export interface Answer {
  summary: string;
  views: Views;
  warning?: Child;
}
