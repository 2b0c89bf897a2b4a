// JSON whose numbers stay as written, since a double cannot hold every 64-bit integer.

declare global {
  interface JSON {
    rawJSON?(text: string): object;
    isRawJSON?(value: unknown): boolean;
  }
}

export type JsonObject = Record<string, unknown>;

export function parseExactly(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source: string }) =>
    typeof value === "number" && context && JSON.rawJSON ? JSON.rawJSON(context.source) : value,
  );
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && !!value && !Array.isArray(value) && !JSON.isRawJSON?.(value);
}

/** The items of a list, or else the value alone. */
export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [value];
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
