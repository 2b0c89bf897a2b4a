// The replies of /ask, which docs/ask.md describes.
import type { Term } from "../terms";
import { requestJson } from "./http";

export interface Interpretation {
  id: string;
  description: string;
  count: number;
}

/** A facet's value, or a pivot. */
export interface Choice {
  label: string;
  count: number;
  step: string;
}

export interface Selection {
  reading: string;
  description: string;
  count: number;
  sparql: string;
  steps: { step: string; kind: "facet" | "pivot"; description: string }[];
  sort: string | null;
  order: "asc" | "desc";
  results: { term: Term; label: string; sort_value?: string }[];
  facets: { label: string; values: Choice[] }[];
  sorts: { label: string; sort: string }[];
  pivots: Choice[];
  /** Whether `explore=all` would count further facets and pivots. */
  more: boolean;
}

export interface Readings {
  ignored: string[];
  interpretations: Interpretation[];
  selection: Selection | null;
}

export function ask(body: URLSearchParams, signal: AbortSignal): Promise<Readings> {
  return requestJson("ask", { body, signal });
}
