// What the editor's text is, which decides where it is sent.

export interface Statement {
  text: string;
  language: "SPARQL" | "DQL";
  kind: "query" | "update" | "mutation" | "schema change";
}

const SPACE = /^(?:\s+|#.*)*/;
const PROLOGUE = /^(?:\s+|#.*|(?:PREFIX\s*[^\s:]*:|BASE)(?:\s|#.*\n)*<[^>]*>)*/i;
const UPDATE = /^(INSERT|DELETE|WITH|LOAD|CLEAR|CREATE|DROP|COPY|MOVE|ADD)\b/i;
const MUTATION = /^(upsert\b|\{(?:\s|#.*\n)*(set|delete)(?:\s|#.*\n)*\{)/;

export function classify(text: string): Statement {
  const start = text.replace(SPACE, "");
  if (/^alter\s/i.test(start)) {
    // Blanks take the word's place, so that errors name the right column.
    const blanks = " ".repeat("alter".length);
    const schema = text.slice(0, text.length - start.length) + blanks + start.slice(blanks.length);
    return { text: schema, language: "DQL", kind: "schema change" };
  }
  if (MUTATION.test(start)) return { text, language: "DQL", kind: "mutation" };
  if (/^(\{|(query|schema|fragment)\b)/.test(start))
    return { text, language: "DQL", kind: "query" };
  const kind = UPDATE.test(text.replace(PROLOGUE, "")) ? "update" : "query";
  return { text, language: "SPARQL", kind };
}
