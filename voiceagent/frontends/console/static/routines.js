// The routines page: what each does in plain words, and a form that teaches one as a sentence would.
import { $, ask, h, refill } from "./dom.js";
import { call, change, field, heading, oneAtATime, undoBar } from "./household.js";
import { loader } from "./link.js";

const EXAMPLE = "Turn off the lights\nWait ten minutes\nIf the TV is on, turn it off";
const guarded = oneAtATime();
const cards = h("div.cards");
$("routines").append(
  heading("Routines", h("button.primary", { onclick: () => edit() }, "New routine")),
  cards, h("div.foot", null, undoBar(["teach_routine", "delete_routine"])));

function edit({ name: was = "", steps = [] } = {}) {
  const agree = h("input", { type: "checkbox" });
  const takeOver = h("label.check", { hidden: true }, agree, "Yes, these words start this routine instead");
  const oninput = () => ([agree.checked, takeOver.hidden] = [false, true]); // a yes is to the words that were asked about
  const name = h("input", { value: was, required: true, maxlength: 60, autocomplete: "off", placeholder: "Bedtime", dir: "auto", oninput });
  const lines = h("textarea", { rows: 7, required: true, placeholder: EXAMPLE, dir: "auto" }, steps.join("\n"));
  const hint = "One step on each line, as you would say it. They are done in order. A risky one still asks first.";
  ask(was ? "Edit routine" : "New routine", [field("When I say", name), field("Do this", lines, hint), takeOver], "Save", async () => {
    try {
      await change("routines", { name: name.value, steps: lines.value.split("\n"), was, take_over: agree.checked });
    } catch (error) {
      if (error.status === 409) takeOver.hidden = false;
      throw error;
    }
    load();
  });
}

function card(routine) {
  const { name, steps, waiting } = routine;
  const button = (selector, label, onclick) => h(selector, { "aria-label": `${label} ${name}`, onclick }, label);
  const doing = (work) => guarded(() => work().finally(load));
  return h("article.card.routine", { "aria-label": name },
    h("h2", { dir: "auto" }, `“${name}”`),
    h("p.muted", null, waiting || "Starts when you say it."),
    h("ol", null, steps.map((step) => h("li", { dir: "auto" }, step))),
    h("div.choices", null,
      button("button.primary", "Run", doing(() => change("routines/run", { name }))),
      waiting && button("button", "Stop", doing(() => call("stop_routine", { name }))),
      button("button", "Edit", () => edit(routine)),
      button("button", "Delete", doing(() => call("delete_routine", { name })))));
}

export const load = loader(() => "routines", ({ routines }) => {
  const nothing = h("p.empty", null, "A routine does several things at one phrase. Choose New routine, or say “when I say bedtime, turn off the lights”.");
  refill(cards, routines.length ? routines.map(card) : [nothing]);
});
