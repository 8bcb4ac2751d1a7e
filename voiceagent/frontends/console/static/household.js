// What the pages for lists, the calendar and routines share.
import { h, icon } from "./dom.js";
import { complain, link, on, request } from "./link.js";

export const SETTLE_MS = 500; // a second tap within this time was not meant for what has come under the finger
let queue = Promise.resolve();

/** Takes a turn, after those asked for before it. Throws the reason unless it was done, or waits for a yes. */
export function change(path, body) {
  const done = queue.then(async () => {
    if (!link.room) throw new Error("Not connected, so nothing was changed.");
    const turn = await request("POST", `rooms/${link.room}/${path}`, body);
    if (turn.calls.length && turn.calls.every(({ status }) => status === "ok" || status === "pending")) return turn;
    throw Object.assign(new Error(turn.reply || "That was stopped, so nothing was changed."), { isSaid: Boolean(turn.reply) });
  });
  queue = done.catch(() => {});
  return done;
}

export const call = (tool, args) => change("call", { tool, args });

/** A reply is shown on every page anyway. */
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

/** A dialog's button for removing, which closes it. The second half of the double tap that opened it does not count. */
export function removeButton(label, remove) {
  const openedAt = Date.now();
  function onclick({ currentTarget }) {
    if (Date.now() - openedAt < SETTLE_MS) return;
    currentTarget.closest("dialog").close();
    remove();
  }
  return h("button.danger", { type: "button", onclick }, label);
}

/** For a dialog's `submit`: pressing again while it is under way joins it. */
export function once(submit) {
  let running;
  return (values) => (running ??= submit(values).finally(() => (running = null)));
}

export const field = (label, control, hint) => h("label", null, label, control, hint && h("span.muted", null, hint));

/** Replaces the children. The focus stays on the control with the same `data-key`, wherever that now is. */
export function redraw(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.filter(Boolean));
  if (key) (parent.querySelector(`[data-key="${CSS.escape(key)}"]`) ?? parent.closest(".page").querySelector("h1")).focus({ preventScroll: true });
}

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
