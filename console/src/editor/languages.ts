// The words of SPARQL and DQL, and their colouring. Only the server parses them.
import { StreamLanguage } from "@codemirror/language";

const words = (text: string) => text.split(/\s+/);

export const SPARQL_KEYWORDS = words(`ADD ALL AS ASC ASK BASE BIND BY CLEAR CONSTRUCT COPY CREATE
  DATA DEFAULT DELETE DESC DESCRIBE DISTINCT DROP EXISTS FILTER FROM GRAPH GROUP HAVING IN INSERT
  INTO INVOKE LIMIT LOAD MINUS MOVE NAMED NOT OFFSET OPTIONAL ORDER PREFIX PRODUCING REDUCED SELECT
  SEPARATOR SERVICE SILENT TO UNDEF UNION USING VALUES WHERE WITH`);
export const SPARQL_FUNCTIONS = words(`ABS AVG BNODE BOUND CEIL COALESCE CONCAT CONTAINS COUNT
  DATATYPE DAY ENCODE_FOR_URI FLOOR GROUP_CONCAT HOURS IF IRI ISBLANK ISIRI ISLITERAL ISNUMERIC LANG
  LANGMATCHES LCASE MAX MD5 MIN MINUTES MONTH NOW RAND REGEX REPLACE ROUND SAMETERM SAMPLE SECONDS
  SHA1 SHA256 SHA384 SHA512 STR STRAFTER STRBEFORE STRDT STRENDS STRLANG STRLEN STRSTARTS STRUUID
  SUBSTR SUM TIMEZONE TZ UCASE UUID YEAR`);
export const DQL_KEYWORDS = words(`@cascade @facets @filter @groupby @if @ignorereflex @normalize
  @recurse after and as delete depth first fragment from func loop mutation not numpaths offset or
  orderasc orderdesc query random schema set shortest to upsert var`);
export const DQL_FUNCTIONS = words(`allofterms alloftext anyofterms anyoftext avg between checkpwd
  contains count eq expand ge gt has intersects le len lt match math max min near ngram regexp
  similar_to sum type uid uid_in val within`);

type Rule = [RegExp, style: string | null];

const oneOf = (list: string[], flags = "") => new RegExp(`^(${list.join("|")})(?![\\w.])`, flags);

function language(rules: Rule[]): StreamLanguage<{ longQuote: string }> {
  const all: Rule[] = [
    [/^#.*/, "comment"],
    [/^("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/, "string"],
    [/^<[^\s<>"{}]*>/, "url"],
    [/^[?$][\p{L}\d_]+/u, "variableName"],
    [/^(0x[\da-f]+|\d+(\.\d+)?(e[+-]?\d+)?|true|false)(?![\w:])/i, "number"],
    ...rules,
    [/^[\p{L}\d_][\p{L}\d_.]*/u, null],
  ];
  return StreamLanguage.define({
    startState: () => ({ longQuote: "" }),
    token(stream, state) {
      if (!state.longQuote) {
        if (!stream.match(/^("""|''')/)) {
          const rule = all.find(([pattern]) => stream.match(pattern));
          if (!rule) stream.next();
          return rule?.[1] ?? null;
        }
        state.longQuote = stream.current();
      }
      while (!stream.eol() && state.longQuote) {
        if (stream.match(state.longQuote)) state.longQuote = "";
        else stream.match(/^\\?[^]/);
      }
      return "string";
    },
    languageData: { commentTokens: { line: "#" } },
  });
}

export const LANGUAGES = {
  SPARQL: language([
    [/^([\p{L}_][\p{L}\d_-]*)?:([\p{L}\d_.-]*[\p{L}\d_-])?/u, "url"],
    [oneOf([...SPARQL_KEYWORDS, "a"], "i"), "keyword"],
    [oneOf(SPARQL_FUNCTIONS, "i"), "typeName"],
  ]),
  DQL: language([
    [oneOf([...DQL_KEYWORDS, "ALTER"]), "keyword"],
    [oneOf(DQL_FUNCTIONS), "typeName"],
  ]),
};
