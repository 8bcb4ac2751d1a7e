// The timers page, which also lists alarms, reminders and scheduled actions.
import { $, capitalised, h, icon, inWords, refill } from "./dom.js";
import { act, callTool, loader } from "./link.js";

const ends = new Map(); // of the running timers, by ID
let arrangement;

function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const [hours, minutes, rest] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const padded = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${padded(minutes)}:${padded(rest)}` : `${minutes}:${padded(rest)}`;
}

function row({ id, kind, name, area, when, state, left_s, length_s }) {
  const title = capitalised(name) || inWords(kind);
  const button = (label, onclick) => h("button", { "aria-label": `${label} ${title}`, onclick: () => onclick().then(load) }, label);
  const change = (action) => button(inWords(action), () => act(`timers/${id}`, { action }));
  const isRinging = state === "ringing";
  const isCounting = kind === "timer" && !isRinging;
  const details = [name && !isCounting && inWords(kind), isCounting && `Set for ${clock(length_s)}`, capitalised(when), area, state !== "waiting" && inWords(state)];
  return h(isRinging ? "li.ringing" : "li", null,
    h("span.badge", null, icon(kind === "timer" ? "timer" : kind === "action" ? "home" : "bell")),
    h("div.grow", null,
      isCounting && h("p.left", { "data-id": id }, clock(left_s)),
      h("p.title", null, title),
      h("p.muted", null, details.filter(Boolean).join(" · "))),
    h("div.actions", null, isRinging
      ? [button("Snooze", () => callTool("stop_ringing", { snooze_seconds: 300 })), button("Stop", () => callTool("stop_ringing"))]
      : [isCounting && change(state === "paused" ? "resume" : "pause"), change("cancel")]));
}

function tick() {
  for (const shown of $("timer-list").querySelectorAll(".left")) {
    const end = ends.get(Number(shown.dataset.id));
    if (end) shown.textContent = clock((end - Date.now()) / 1000);
  }
}

export const load = loader(() => "timers", ({ timers }) => {
  ends.clear();
  for (const { id, state, left_s } of timers) if (state === "waiting") ends.set(id, Date.now() + left_s * 1000);
  const arranged = JSON.stringify(timers.map((timer) => ({ ...timer, left_s: timer.state === "paused" && timer.left_s })));
  if (arranged === arrangement) return;
  arrangement = arranged;
  refill($("timer-list"), timers.length ? timers.map(row) : [h("li.empty", null, "No timers, alarms or reminders are set.")]);
});

setInterval(() => $("timers").hidden || tick(), 250);
$("new-timer").onsubmit = async (event) => {
  event.preventDefault();
  const { minutes, label } = Object.fromEntries(new FormData(event.target));
  event.target.reset();
  await callTool("set_timer", { seconds: Math.round(minutes * 60), name: label });
  load();
};
