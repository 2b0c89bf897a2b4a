import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { classify } from "../statement";
import { h } from "../ui/dom";
import { complete } from "./completion";
import { LANGUAGES } from "./languages";
import { codeView } from "./view";

const languageOf = (state: EditorState) => LANGUAGES[classify(state.doc.toString()).language];

/** The editor of statements, which follows the language of its text. */
export class Editor {
  readonly element = h("div.editor");
  private readonly view: EditorView;

  constructor(onchange: (text: string) => void) {
    const language = new Compartment();
    this.view = codeView(this.element, "Query", "", [
      language.of([]),
      EditorState.transactionExtender.of(({ startState, state }) => {
        const wanted = languageOf(state);
        return wanted === language.get(startState)
          ? null
          : { effects: language.reconfigure(wanted) };
      }),
      EditorView.updateListener.of(({ docChanged }) => {
        if (!docChanged) return;
        onchange(this.text);
        queueMicrotask(() => this.clearError());
      }),
      EditorView.theme({ ".cm-scroller": { minHeight: "120px", maxHeight: "36vh" } }),
      EditorView.lineWrapping,
      history(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({ override: [complete], icons: false }),
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
        ...historyKeymap,
      ]),
    ]);
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  focus(): void {
    this.view.focus();
  }

  /** Takes away any marks and menus. */
  settle(): void {
    closeCompletion(this.view);
    this.clearError();
  }

  private clearError(): void {
    this.view.dispatch(setDiagnostics(this.view.state, []));
  }

  /** Marks the word at the place that a server's message names, if it names one. */
  markError(message: string): void {
    const { state } = this.view;
    const [, number, column] = /\bline (\d+), column (\d+):/.exec(message) ?? [];
    if (!number || Number(number) > state.doc.lines) return;
    const line = state.doc.line(Number(number));
    // The server counts code points.
    const before = Array.from(line.text)
      .slice(0, Number(column) - 1)
      .join("");
    const from = line.from + before.length;
    const word = /^(<[^\s>]*>|[?$@]?[\p{L}\d_:]+|.)/u.exec(line.text.slice(before.length));
    const to = from + (word?.[0].length ?? 0);
    this.view.dispatch(setDiagnostics(state, [{ from, to, message, severity: "error" }]), {
      selection: { anchor: from },
      scrollIntoView: true,
    });
  }
}
