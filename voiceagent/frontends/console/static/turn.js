// One finished turn: its words, a pill for each call, its sources, and its waterfall.
import { counted, h, icon, inWords, toast } from "./dom.js";
import { act, complain, request } from "./link.js";
import { teach } from "./misses.js";

const STATUS = {
  ok: ["check", "Done"],
  failed: ["close", "Failed"],
  denied: ["close", "Denied"],
  pending: ["lock", "Asked first"],
  unconfirmed: ["alert", "Sent, not confirmed"],
  started: ["timer", "Started"],
};
const ROUTES = { command: "Command", knowledge: "Documents", memory: "Memory", llm: "Language model", none: "Not understood" };
const STAGES = {
  end_of_turn: "Pause",
  recognition: "Recognition",
  route: "Route",
  retrieval: "Retrieval",
  first_token: "First token",
  tools: "Tools",
  first_sound: "First sound",
};
const WITHDRAWN = "This answer is gone, since a document that it could quote was removed.";

export const fileName = (location) => location.split(/[\\/]/).filter(Boolean).at(-1) ?? location;
const pretty = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
const notice = (text) => h("p.notice", null, icon("alert"), text);

/** Not understood, or about a device that the home does not have. */
export const isMiss = (turn) => Boolean(turn.transcript) && !turn.awaiting && !turn.calls.length && !turn.withdrawn
  && (turn.route === "none" || (turn.route === "command" && turn.mood === "sorry"));

/** A lock or a blind that had not arrived by the time of the reply. If it never does, that is announced. */
const isStarted = ({ status, result }) => status === "unconfirmed" && Array.isArray(result)
  && result.every((one) => one.status === "ok" || one.reason === "under_way");

/** A button has no words to teach. */
const isPressed = (turn) => /^(pressed|edited) on the console$/.test(turn.reason);

export function renderTurn(turn, room, budgets) {
  const pills = h("div.pills");
  const element = h("article.turn", { "data-id": turn.id, tabindex: -1 },
    turn.transcript && h("p.user", { dir: "auto" }, turn.transcript),
    turn.reply ? h("p.reply", { dir: "auto" }, turn.reply) : h("p.muted", null, turn.withdrawn ? WITHDRAWN : "Nothing was said."),
    pills);

  function addPill(kind, picture, label, content) {
    const pill = h(`button.pill.${kind}`, { "aria-expanded": false }, icon(picture), h("span", null, label));
    pill.onclick = () => {
      const opens = pill.ariaExpanded !== "true";
      element.querySelector(".panel")?.remove();
      for (const other of pills.querySelectorAll("[aria-expanded]")) other.ariaExpanded = other === pill && opens;
      if (!opens) return;
      pills.after(h("div.panel", null, content()));
      pills.nextSibling.scrollIntoView({ block: "nearest" });
    };
    pills.append(pill);
  }

  turn.calls.forEach((call, index) => {
    const [picture, status] = STATUS[isStarted(call) ? "started" : call.status];
    const done = call.tool === "undo" ? "Undone" : inWords(call.tool); // not to be taken for the button
    const label = call.status === "ok" ? done : `${inWords(call.tool)} · ${status}`;
    addPill(isStarted(call) ? "ok" : call.status, picture, label, () => callPanel(turn, call, index, room, element));
  });
  if (turn.sources.length) {
    const quoted = ({ source, text }) => [h("h2", { title: source }, fileName(source)), h("blockquote", null, text)];
    addPill("ok", "document", counted(turn.sources.length, "passage"), () => turn.sources.flatMap(quoted));
  }
  const times = turn.timings_ms;
  const took = times.total ?? Object.keys(STAGES).reduce((sum, stage) => sum + (times[stage] ?? 0), 0);
  const isSlow = turn.overruns.length > 0;
  const label = [ROUTES[turn.route] ?? turn.route, took && `${took} ms`].filter(Boolean).join(" · ");
  addPill(isSlow ? "quiet.slow" : "quiet", "timer", label, () => waterfall(turn, budgets));
  if (isMiss(turn)) pills.prepend(teachButton(turn));
  else if (turn.transcript && !turn.withdrawn && !isPressed(turn)) pills.append(wrongButton(turn, room));
  return element;
}

const teachButton = (turn) => h("button.pill.teach", { onclick: () => teach(turn.transcript) }, icon("edit"), "Teach it");

/** Puts the turn on the list of misses, and then makes way for "Teach it". */
function wrongButton(turn, room) {
  const button = h("button.pill.quiet", null, icon("alert"), "That's wrong");
  let isSent = false; // a disabled button would lose the keyboard's focus
  button.onclick = async () => {
    if (isSent) return;
    isSent = true;
    try {
      await request("POST", `rooms/${room}/turns/${turn.id}/wrong`);
    } catch (error) {
      isSent = false;
      return complain(error);
    }
    const next = teachButton(turn);
    const hadFocus = document.activeElement === button;
    button.replaceWith(next);
    if (hadFocus) next.focus();
    toast("Noted under Misses. Nothing was undone.");
  };
  return button;
}

/** Offers only the controls that would work now. */
export function showStanding(element, { id: room, undoable, editable, superseded }) {
  const { id } = element.dataset;
  const undo = element.querySelector(".undo");
  if (id !== undoable) undo?.remove();
  else if (!undo) element.querySelector(".pills").append(h("button.pill.undo", { "data-key": id, onclick: () => actAndShow(`turns/${id}/undo`, {}, room) }, icon("undo"), "Undo"));
  element.classList.toggle("editable", editable.includes(id));
  element.querySelector("textarea")?.toggleAttribute("readonly", !editable.includes(id));
  if (id in superseded) supersede(element, superseded[id]);
}

/** The button may go with its press, so the keyboard goes on from the result. */
async function actAndShow(path, body, room) {
  const turn = await act(path, body, room);
  if (turn && document.activeElement.matches("body, #turns *")) document.querySelector(`.turn[data-id="${turn.id}"]`)?.focus();
}

/** The conversation has gone on from an earlier point, but the house has not gone back. */
function supersede(element, stillSo) {
  const text = stillSo && `This had already happened, and the edit did not take it back: ${stillSo}`;
  const shown = element.querySelector(".notice");
  if ((shown?.textContent ?? "") !== text) {
    shown?.remove();
    if (text) element.append(notice(text));
  }
  if (element.matches(".superseded")) return;
  element.classList.add("superseded");
  element.querySelector(".panel")?.remove();
  element.querySelectorAll("[aria-expanded]").forEach((pill) => (pill.ariaExpanded = false));
}

/** The reason for a refusal is worded for a language model, so only the arguments that it blames are taken from it. */
function resultOf({ status, result, say }) {
  if (status !== "failed" || typeof result !== "string" || !say) return pretty(result ?? say);
  const blamed = new Set([...result.matchAll(/(?:^|; )([a-z_]+)[.\w]*: [A-Z]/g)].map(([, name]) => `“${name}”`));
  return blamed.size ? `${say} Check ${[...blamed].join(" and ")}.` : say;
}

function callPanel(turn, call, index, room, element) {
  const text = pretty(call.args);
  const isPast = !element.matches(".editable");
  const rows = Math.min(10, text.split("\n").length);
  const editor = h("textarea", { "aria-label": "Arguments", rows, spellcheck: "false", autocapitalize: "off", readonly: isPast }, text);

  async function runAgain() {
    let args;
    try {
      args = JSON.parse(editor.value);
    } catch {
      args = null;
    }
    if (args?.constructor !== Object) return toast("The arguments could not be read. Check their braces, quotation marks and commas.", true);
    await actAndShow(`turns/${turn.id}/rerun`, { call: index, args }, room);
  }

  return [
    h("h2", null, "Arguments"),
    editor,
    h("h2", null, `Result: ${STATUS[call.status][1]}`),
    h("pre", { tabindex: 0 }, resultOf(call)),
    h("p.muted.for-edit", null, "If it runs, the conversation will go on from here. What has already happened in the house stays so."),
    h("button.primary.for-edit", { onclick: runAgain }, "Run again"),
  ];
}

/** The grammar gives each word as "word/role", which reads better one above the other. */
function reason(text) {
  return text.split(/([^\s/]+\/[a-z_]+)/).map((part, at) => {
    const [word, role] = part.split("/");
    return at % 2 ? h("span.tagged", null, word, h("small", null, role)) : part;
  });
}

/** Only lengths are measured. Each bar starts where the one before it ends, except that the pause runs beside them. */
function waterfall(turn, budgets) {
  const times = turn.timings_ms;
  let at = 0;
  const bars = Object.keys(STAGES).filter((stage) => stage in times).map((stage) => {
    if (stage === "tools" && Object.keys(turn.changes).length) at = Math.max(at, times.end_of_turn ?? 0);
    const bar = { stage, from: at, took: times[stage], budget: budgets[stage] };
    if (stage !== "end_of_turn") at += bar.took;
    return bar;
  });
  const span = Math.max(...bars.map((bar) => bar.from + Math.max(bar.took, bar.budget)));
  const share = (ms) => `${(100 * ms) / span}%`;
  const rows = bars.map(({ stage, from, took, budget }) =>
    h(took > budget ? "div.stage.over" : "div.stage", null,
      h("span", null, STAGES[stage]),
      h("div.track", { "--from": share(from) }, h("div.budget", { "--length": share(budget) }), h("div.took", { "--length": share(took) })),
      h("span", null, `${took} / ${budget} ms`)));
  return [
    h("p", null, h("strong", null, "Why this route: "), reason(turn.reason || "no reason was noted")),
    rows.length && h("h2", null, "Time taken, against each budget"),
    ...rows,
    "total" in times && h("p.muted", null, `${times.total} ms from the end of speech to the first sound.`),
  ];
}
