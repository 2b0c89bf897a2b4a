// The editor, and what its statement gives.
import { ConnectionError } from "../api/http";
import { execute } from "../api/queries";
import { forgetSchema, knownSchema } from "../api/schema";
import { Editor } from "../editor/editor";
import { MOST_RESULT_BYTES, type Answer } from "../results/answer";
import { dqlAnswer } from "../results/dql";
import { planAnswer } from "../results/profile";
import { sparqlAnswer } from "../results/sparql";
import { classify, type Statement } from "../statement";
import { button, fill, h, notice, type Child } from "../ui/dom";
import { counted, formatCount, messageOf } from "../ui/format";
import { Pane } from "../ui/pane";
import { tabs } from "../ui/tabs";
import { draft, historyMenu, keepDraft } from "./history";
import type { Page } from "./page";

const UNSURE = " The write may have taken effect.";

async function outcome(statement: Statement, profile: boolean, signal: AbortSignal) {
  const { language, kind } = statement;
  if (profile && kind === "schema change") return [notice("info", "A schema change has no plan.")];
  // A profile would carry out a write.
  const parameters = profile ? `explain=${kind === "query" ? "profile" : "plan"}` : "";
  const mostBytes = profile ? Infinity : MOST_RESULT_BYTES;
  const began = performance.now();
  const reply = await execute(statement, { signal, mostBytes }, parameters);
  const time = `${formatCount(Math.round(performance.now() - began))} ms`;

  let answer: Answer;
  if (profile) answer = planAnswer(statement, reply.text);
  else if (kind === "query" && language === "SPARQL") answer = sparqlAnswer(statement, reply);
  else if (kind === "query" || kind === "mutation") answer = dqlAnswer(statement, reply);
  else return [notice("info", `The ${kind} is committed, after ${time}.`)];

  // The header of a large reply leaves before its last hop is made.
  const hops = reply.text.length < 1 << 15 && /hops=(\d+)/.exec(reply.calls)?.[1];
  const facts = [answer.summary, time, hops && counted(Number(hops), "hop")].filter(Boolean);
  const summary = h("span.muted.summary", { role: "status" }, facts.join(" · "));
  const [bar, ...views] = tabs(answer.views, summary);
  return [bar, answer.warning, ...views];
}

export function queryPage(): Page {
  const output = new Pane();
  const badge = h("span.badge", { title: "The text's first word decides" });
  const editor = new Editor((text) => {
    const { language, kind } = classify(text);
    fill(badge, `${language} ${kind}`);
    keepDraft(text);
  });
  const { menu, remember } = historyMenu((text) => {
    editor.text = text;
    editor.focus();
  });
  let writing = false;

  async function run(profile: boolean): Promise<void> {
    // Ending a write would leave its outcome unknown, so only Cancel may.
    if (output.busy && writing) return;
    const { text } = editor;
    const statement = classify(text);
    writing = !profile && statement.kind !== "query";
    remember(text);
    editor.settle();
    cancelButton.disabled = false;
    await output.show(async (signal): Promise<Child[]> => {
      try {
        return await outcome(statement, profile, signal);
      } catch (error) {
        if (editor.text === text) editor.markError(messageOf(error));
        return [
          notice("error", messageOf(error), writing && error instanceof ConnectionError && UNSURE),
        ];
      }
    });
    cancelButton.disabled = !output.busy;
    forgetSchema();
  }

  function cancel(): void {
    if (!output.busy) return;
    output.set(notice("warning", "Cancelled.", writing && UNSURE));
  }

  const runButton = button("Run", () => void run(false), "Ctrl+Enter");
  const profileButton = button("Profile", () => void run(true), "Ctrl+Shift+Enter");
  const cancelButton = button("Cancel", cancel, "Escape");
  runButton.className = "primary";
  cancelButton.disabled = true;
  const bar = h("div.bar.actions", {}, runButton, profileButton, cancelButton, badge, menu);
  const element = h(
    "div.page.full",
    {},
    h("div.card.input", {}, editor.element, bar),
    h("div.card.output", {}, output.element),
  );
  addEventListener("keydown", (event) => {
    if (element.hidden || event.defaultPrevented || document.querySelector("dialog")) return;
    if (event.key === "Escape") cancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      if (!event.repeat) void run(event.shiftKey);
    }
  });
  const keys =
    "Ctrl+Enter runs the statement, Ctrl+Shift+Enter profiles it, and Ctrl+Space completes.";
  output.set(h("p.empty", {}, keys));
  editor.text = draft();

  return {
    element,
    open(parameters) {
      // A link only fills the editor: it may come from anyone.
      const text = parameters.get("text");
      if (text !== null) {
        editor.text = text;
        history.replaceState(null, "", "#query");
      }
      editor.focus();
      forgetSchema();
      void knownSchema();
    },
  };
}
