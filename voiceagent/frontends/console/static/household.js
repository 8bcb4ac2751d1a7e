// What the pages for lists, the calendar, routines and timers share.
import { h, icon } from "./dom.js";
import { complain, link, newAct, on, sendAct, unanswered, whyStalled } from "./link.js";
import { SETTLE_MS } from "./taps.js";

const REPEAT_WITHIN_MS = 60_000;
let queue = Promise.resolve();
let overdue; // the last turn, if it had no answer in time. Its form is still filled in, so it may well come again.

// After another turn, such as cancelling what came late, the same request is meant afresh.
on("turn", ({ room, turn }) => {
  if (room === link.room && turn.request !== overdue?.id && !unanswered.has(overdue?.id)) overdue = null;
});

async function take(path, body) {
  if (!link.room) throw new Error("Not connected, so nothing was changed.");
  const next = newAct(path, body);
  // Of edits only the last counts: "10:00, 11:00, 10:00" must end at 10:00. But nothing must be added twice.
  const adds = path === "events" || body.tool === "set_timer";
  const twin = [...unanswered.values()].find(({ what }) => adds && what === next.what);
  const isRepeat = overdue?.what === next.what
    && (unanswered.has(overdue.id) || document.querySelector("dialog[open]") || next.at - overdue.at < REPEAT_WITHIN_MS);
  const one = twin ?? (isRepeat ? overdue : next);
  let refusal;
  let isAwaited = true;
  const turn = await sendAct(one, (error) => (isAwaited ? (refusal = error) : complain(error)));
  isAwaited = false;
  overdue = turn || refusal ? null : one;
  if (!turn) throw refusal ?? Object.assign(new Error(whyStalled(one)), { isSaid: true });
  if (turn.calls.length && turn.calls.every(({ status }) => status === "ok" || status === "pending")) return turn;
  throw Object.assign(new Error(turn.reply || "That was stopped, so nothing was changed."), { isSaid: Boolean(turn.reply) });
}

/** Takes a turn, after those asked for before it. Throws the reason unless it was done, or waits for a yes. */
export function change(path, body) {
  const done = queue.then(() => take(path, body));
  queue = done.catch(() => {});
  return done;
}

export const call = (tool, args) => change("call", { tool, args });

/** A reply, or the lack of one, is shown on every page anyway. */
export const report = (error) => error.isSaid || complain(error);

/** Wraps handlers so that, of all taps on them, only the first of a burst counts. */
export function oneAtATime() {
  let isBusy = false;
  return (work) => async () => {
    if (isBusy) return;
    isBusy = true;
    await work().catch(report);
    setTimeout(() => (isBusy = false), SETTLE_MS);
  };
}

/** A dialog's button for removing, which closes it. */
export function removeButton(label, remove) {
  function onclick({ currentTarget }) {
    currentTarget.closest("dialog").close();
    remove();
  }
  return h("button.danger", { type: "button", onclick }, label);
}

export const field = (label, control, hint) => h("label", null, label, control, hint && h("span.muted", null, hint));

export const heading = (title, ...controls) => h("header", null, h("h1", { tabindex: -1 }, title), controls);

/** Offers to undo the last turn that used one of these tools, for as long as it is this browser's last change. */
export function undoBar(tools) {
  let last;
  const text = h("p.grow");
  const undo = oneAtATime()(() => change(`turns/${last}/undo`, {}).finally(hide));
  const button = h("button", { type: "button", onclick: undo }, icon("undo"), "Undo");
  const bar = h("div.undo-bar", { hidden: true }, text, button);
  function hide() {
    if (document.activeElement === button) bar.closest(".page").querySelector("h1").focus({ preventScroll: true });
    bar.hidden = true;
  }
  on("turn", ({ room, turn }) => {
    const done = turn.calls.filter(({ happened }) => happened);
    if (room !== link.room || !done.length) return;
    if (!done.some(({ tool }) => tools.includes(tool))) return hide();
    [last, text.textContent, bar.hidden] = [turn.id, turn.reply, false];
  });
  on("hello", hide);
  return bar;
}
