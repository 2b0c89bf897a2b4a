// CodeMirror in the console's colours.
import { json } from "@codemirror/lang-json";
import { foldGutter, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { mount } from "../ui/dom";

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.keyword, color: "var(--purple)", fontWeight: "600" },
  { tag: tags.typeName, color: "var(--purple)" },
  { tag: tags.string, color: "var(--green)" },
  { tag: [tags.url, tags.propertyName], color: "var(--blue)" },
  { tag: tags.variableName, color: "var(--accent)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--amber)" },
]);

const floating = { background: "var(--surface)", color: "var(--text)" };
const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--code)" },
  ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "36px", paddingRight: "8px" },
  ".cm-panels, .cm-textfield, .cm-button, .cm-foldPlaceholder": floating,
  ".cm-tooltip": { ...floating, border: "1px solid var(--line)", boxShadow: "var(--shadow)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { font: "var(--code)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--tint)", color: "inherit" },
  // CodeMirror's own wave is a data: image, which the policy would refuse.
  ".cm-lintRange-error": {
    background: "var(--red-tint)",
    textDecoration: "underline wavy var(--red)",
  },
});

/** In a shadow root, CodeMirror needs no inline style sheet, which the policy would refuse. */
export function codeView(host: HTMLElement, label: string, doc: string, extensions: Extension) {
  const root = host.attachShadow({ mode: "open" });
  return new EditorView({
    root,
    parent: root,
    doc,
    extensions: [
      lineNumbers(),
      extensions,
      theme,
      syntaxHighlighting(colours),
      highlightSpecialChars(),
      keymap.of(searchKeymap),
      EditorView.contentAttributes.of({ "aria-label": label }),
    ],
  });
}

/** It draws only the lines in sight, so the text may be long. */
export function jsonView(text: string): HTMLElement {
  return mount("json", (host) => {
    const view = codeView(host, "JSON", text, [
      json(),
      foldGutter(),
      EditorState.readOnly.of(true),
    ]);
    return () => view.destroy();
  });
}
