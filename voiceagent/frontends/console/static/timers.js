// The timers page, which also lists alarms, reminders and scheduled actions.
import { $, capitalised, h, icon, inWords, patiently, refill } from "./dom.js";
import { call, report } from "./household.js";
import { act, emit, link, loader, on, request } from "./link.js";

const HINT = "Such as 10, 90s, 1:30 or 1h 15. A plain number is minutes.";
const ends = new Map(); // of the running timers, by ID
const cancelled = new Map(); // by ID: { timer, at, turn }. Each keeps its row, so that no other moves under the finger.
let timers = [];
let arrangement;
let isStarting = false;

function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const [hours, minutes, rest] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const padded = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(rest)}` : `${minutes}:${padded(rest)}`;
}

export const titleOf = ({ name, kind, length_s }) => capitalised(name) || (kind === "timer" ? `${clock(length_s)} timer` : inWords(kind));

const button = (label, timer, work) =>
  h("button", { "aria-label": `${label} ${titleOf(timer)}`, "data-key": `${label} ${timer.id}`, onclick: () => work().then(load) }, label);

const change = (action, timer) => button(inWords(action), timer, () => {
  if (!link.room && action === "stop") emit("hush"); // the bell must stop even with the assistant away
  return act(`timers/${timer.id}`, { action });
});
export const stopButtons = (timer) => [change("snooze", timer), change("stop", timer)];

async function cancel(timer) {
  if (cancelled.has(timer.id)) return;
  const gone = { timer, at: rows().findIndex(({ id }) => id === timer.id) };
  cancelled.set(timer.id, gone);
  const turn = await act(`timers/${timer.id}`, { action: "cancel" });
  if (turn?.calls[0]?.status === "ok") {
    cancelled.forEach((earlier) => (earlier.turn = null)); // only the last action can be undone
    gone.turn = turn.id;
  } else cancelled.delete(timer.id);
  show();
}

async function undo({ timer, turn }) {
  await act(`turns/${turn}/undo`, {});
  await load();
  cancelled.delete(timer.id);
  show();
}

function rows() {
  const all = timers.filter(({ id }) => !cancelled.has(id));
  for (const { timer, at, turn } of [...cancelled.values()].sort((one, other) => one.at - other.at)) {
    all.splice(at, 0, turn === undefined ? timer : { ...timer, state: "cancelled", turn });
  }
  return all;
}

function actions(timer) {
  const { kind, state, turn } = timer;
  if (state === "ringing") return stopButtons(timer);
  if (state === "cancelled") return [turn ? button("Undo", timer, () => undo({ timer, turn })) : h("span"), h("span.muted", null, "Cancelled")];
  return [kind === "timer" && change(state === "paused" ? "resume" : "pause", timer), button("Cancel", timer, () => cancel(timer))];
}

function row(timer) {
  const { id, kind, name, area, when, state, left_s, length_s } = timer;
  const isCounting = kind === "timer" && state !== "ringing";
  const details = [name && !isCounting && inWords(kind), name && isCounting && `Set for ${clock(length_s)}`, capitalised(when), area, ["paused", "ringing"].includes(state) && inWords(state)];
  return h({ ringing: "li.ringing", cancelled: "li.outdated" }[state] ?? "li", null,
    h("span.badge", null, icon(kind === "timer" ? "timer" : kind === "action" ? "home" : "bell")),
    h("div.grow", null,
      isCounting && h("p.left", { "data-id": id }, state === "cancelled" ? "–" : clock(left_s)),
      h("p.title", { dir: "auto" }, titleOf(timer)),
      h("p.muted", null, details.filter(Boolean).join(" · "))),
    h("div.actions", null, actions(timer)));
}

function tick() {
  for (const shown of $("timer-list").querySelectorAll(".left")) {
    const end = ends.get(Number(shown.dataset.id));
    if (end) shown.textContent = clock((end - Date.now()) / 1000);
  }
}

function show() {
  const all = rows();
  ends.clear();
  for (const { id, state, end } of all) if (state === "waiting") ends.set(id, end);
  const arranged = JSON.stringify(all.map((timer) => ({ ...timer, end: 0, left_s: timer.state === "paused" && timer.left_s })));
  if (arranged === arrangement) return;
  arrangement = arranged;
  const isEmpty = all.every(({ state }) => state === "cancelled");
  refill($("timer-list"), [...all.map(row), isEmpty && h("li.empty", null, "No timers, alarms or reminders are set.")]);
}

export const load = loader(() => "timers", (answer) => {
  // One that was cancelled may be back, by a spoken "undo".
  for (const { id } of answer.timers) if (cancelled.get(id)?.isGone) cancelled.delete(id);
  for (const [id, one] of cancelled) one.isGone = !answer.timers.some((timer) => timer.id === id);
  timers = answer.timers.map((timer) => ({ ...timer, end: Date.now() + timer.left_s * 1000 }));
  show();
});

/** Shows how the typed length is read, and gives its seconds. */
async function readLength() {
  const text = $("timer-length").value.trim();
  const read = text ? await request("GET", `timers/length?${new URLSearchParams({ text })}`).catch(({ message }) => ({ message })) : {};
  if (text === $("timer-length").value.trim()) $("timer-read").textContent = read.words ?? read.message ?? HINT;
  return read.seconds;
}

setInterval(() => $("timers").hidden || tick(), 250);
on("page", () => {
  cancelled.clear();
  if (arrangement) show();
});
$("timer-read").textContent = HINT;
$("timer-length").oninput = () => {
  $("timer-length").ariaInvalid = null;
  readLength();
};
$("new-timer").onsubmit = async (event) => {
  event.preventDefault();
  if (isStarting) return;
  isStarting = true;
  const seconds = await patiently($("timer-read"), readLength());
  const turn = seconds && (await call("set_timer", { seconds, name: new FormData(event.target).get("label") }).catch(report));
  isStarting = false;
  $("timer-length").ariaInvalid = seconds ? null : "true";
  if (!seconds) $("timer-length").focus();
  if (!turn) return;
  event.target.reset();
  cancelled.clear();
  readLength();
  load();
};
