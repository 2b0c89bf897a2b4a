// The predicates and types that the user may see.
import { classify } from "../statement";
import { isAbsoluteIri } from "../terms";
import { dataOf, execute } from "./queries";

export interface Predicate {
  predicate: string;
  type: string;
  list?: boolean;
  tokenizer?: string[];
  reverse?: boolean;
  count?: boolean;
  lang?: boolean;
  upsert?: boolean;
  unique?: boolean;
}

export interface Schema {
  predicates: Predicate[];
  types: { name: string; fields: { name: string }[] }[];
}

export async function readSchema(signal?: AbortSignal): Promise<Schema> {
  const data = dataOf(await execute(classify("schema {}"), { signal }));
  return { predicates: data.schema ?? [], types: data.types ?? [] } as Schema;
}

let known: Promise<Schema> | undefined;

/** For suggestions only: it may be out of date, and is empty if it cannot be read. */
export function knownSchema(): Promise<Schema> {
  known ??= readSchema().catch(() => {
    forgetSchema();
    return { predicates: [], types: [] };
  });
  return known;
}

export function forgetSchema(): void {
  known = undefined;
}

/** Whether it looks like one that SPARQL created, which may hold both nodes and values. */
export function isOpen({ predicate, type, list }: Predicate): boolean {
  return type === "default" && list === true && isAbsoluteIri(predicate);
}
