// Requests that have had no answer: typed ones in the conversation, and those of controls above any page.
import { $, h, NOTICED_MS, refill, WAITING } from "./dom.js";
import { emit, sendAct, settle, unanswered, whyStalled } from "./link.js";

const typed = h("div", { id: "waiting", role: "status" });
const pressed = h("div", { id: "unanswered", role: "status" });
$("live").after(typed);
$("ringing").after(pressed);
let shown;
let later;

function status(one) {
  if (one.state !== "stalled") return h("div.waiting", null, h("p.muted", null, WAITING));
  return h("div.waiting", null,
    h("p.muted", null, whyStalled(one)),
    h("button", { onclick: () => sendAct(one) }, "Try again"),
    h("button.quiet", { onclick: () => settle(one) }, "Stop waiting"));
}

/** Gives whether anything that was typed in this room is waiting. */
export function showWaiting(room) {
  const waiting = [...unanswered.values()].filter(({ state }) => state !== "taken");
  const said = waiting.filter((one) => one.path === "say" && one.room === room);
  const controls = waiting.filter(({ path }) => path !== "say");
  const slow = controls.filter(({ at, state }) => state === "stalled" || performance.now() - at >= NOTICED_MS);
  clearTimeout(later);
  if (slow.length < controls.length) later = setTimeout(() => emit("unanswered"), NOTICED_MS);
  const now = [...said, ...slow].map(({ id, state, isInDoubt }) => [id, state, isInDoubt]).join();
  if (now !== shown) {
    refill(typed, said.map((one) => h("div.turn", null, h("p.user", { dir: "auto" }, one.body.text), status(one))));
    refill(pressed, slow.slice(-1).map(status));
  }
  shown = now;
  return said.length > 0;
}
