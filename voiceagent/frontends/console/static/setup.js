// Leads a first visit from the demo home to a real one.
import { $, h } from "./dom.js";
import { complain, on, request } from "./link.js";
import { homeForm, note, roomForm, voiceForm } from "./settings_parts.js";

const STEPS = ["Connect your home", "Say where this microphone is", "Hear the voice", "All set"];
let step = 0;
let shown; // the step that is on the page

function dismiss() {
  localStorage.setItem("setup", "dismissed");
  invitation.hidden = true;
}

const invitation = h("aside.invitation", { "aria-label": "Set up", hidden: true },
  h("div.grow", null, h("p.title", null, "This is a demo home"), note("Its devices are pretend. Connect your own in three steps.")),
  h("div.choose", null, h("a.button", { href: "#setup" }, "Set up my home"), h("button.quiet", { type: "button", onclick: dismiss }, "Not now")));
$("scroller").prepend(invitation);

on("hello", async ({ demo }) => {
  const isWanted = demo && !localStorage.getItem("setup");
  invitation.hidden = !(isWanted && (await request("GET", "settings/status").catch(() => false)));
});

function go(to) {
  step = to;
  return load();
}

function content(view, areas) {
  const move = (label, to) => h("button.quiet", { type: "button", onclick: () => go(to) }, label);
  const options = { done: () => go(step + 1), more: [move("Skip", step + 1), step > 0 && move("Back", step - 1)] };
  if (step === 0) return homeForm(view, options);
  if (step === 1) return roomForm(view, areas, { ...options, verb: "Next" });
  if (step === 2) return voiceForm(view, { ...options, verb: "Finish", withLanguage: true });
  const links = h("div.choose", null, h("a.button", { href: "#talk" }, "Start talking"), h("a.guide", { href: "#settings" }, "Open Settings"));
  return h("div.settings", null, h("p", null, "In Settings you can also set a PIN, add satellites and calendars, and bring in a phone."), links);
}

export async function load() {
  if (shown === step) return;
  const wanted = (shown = step);
  try {
    const [view, { areas }] = await Promise.all([request("GET", "settings"), request("GET", "devices")]);
    if (wanted !== step) return;
    const title = h("h1", { tabindex: -1 }, STEPS[step]);
    const place = step < STEPS.length - 1 && note(`Step ${step + 1} of ${STEPS.length - 1}`);
    $("setup").replaceChildren(h("header", null, h("div", null, place, title)), content(view, areas));
    title.focus();
  } catch (error) {
    shown = undefined;
    complain(error);
  }
}

on("page", () => {
  if (!$("setup").hidden) return;
  shown = undefined; // the settings may change meanwhile
  if (step === STEPS.length - 1) step = 0;
});
on("outdated", (error) => {
  if ($("setup").hidden) return;
  shown = undefined;
  complain(error);
  load();
});
on("settings", ({ problem }) => {
  if (!problem || $("setup").hidden) return;
  shown = undefined; // the form holds the change that was taken back
  load();
});
