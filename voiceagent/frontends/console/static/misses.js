// The page of what was not understood, and the dialog that teaches it.
import { $, ask, h, iconButton, refill, toast } from "./dom.js";
import { complain, loader, request, tabArea } from "./link.js";

const WHY = { not_understood: "Not understood", not_found: "Name not found", unanswered: "No answer", wrong: "Marked as wrong" };
const MEANS = { phrase: "Will", routine: "Starts the routine", device: "Another name for" };
const CHECK_AFTER_MS = 400;
const dated = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const [missList, taughtList] = ["Misses", "Taught"].map((name) => h("ul.rows", { "aria-label": name }));
const note = h("p.muted");
$("misses").append(
  h("header", null, h("h1", null, "Misses"), h("button", { onclick: () => teach("") }, "Teach other words")),
  note, missList, h("h2", null, "Taught"), taughtList);

/** Opens the dialog in which these words are pointed at something that works. */
export async function teach(text) {
  const answers = await Promise.all([request("GET", "misses"), request("GET", "devices")]).catch(complain);
  if (!answers || document.querySelector("dialog[open] .lesson")) return;
  const [{ misses, routines }, { devices }] = answers;
  const miss = misses.find((one) => one.text === text);
  const option = (value, label = value) => h("option", { value }, label);
  const named = devices.toSorted((a, b) => a.name.localeCompare(b.name));
  const words = h("input", { value: text, required: true, dir: "auto", autocomplete: "off" });
  const name = h("input", { value: miss?.name, required: true, dir: "auto", autocomplete: "off" });
  const kind = h("select", null, option("phrase", "A phrase that works"), routines.length && option("routine", "A routine"), option("device", "A device"));
  const targets = {
    phrase: h("input", { required: true, dir: "auto", autocomplete: "off", placeholder: "turn off all the lights" }),
    routine: h("select", { required: true }, option("", "Choose…"), routines.map((routine) => option(routine))),
    device: h("select", { required: true }, option("", "Choose…"), named.map((one) => option(one.id, [one.name, one.area].filter(Boolean).join(" · ")))),
  };
  const rows = [
    ["When I say", words, "phrase routine"], ["When I use the name", name, "device"], ["I mean", kind, "phrase routine device"],
    ["Phrase", targets.phrase, "phrase"], ["Routine", targets.routine, "routine"], ["Device", targets.device, "device"],
  ].map(([label, control, kinds]) => ({ label: h("label", null, label, control), control, kinds }));
  const preview = h("p.muted", { role: "status" });
  const lesson = () => ({
    text: (kind.value === "device" ? name : words).value, kind: kind.value, target: targets[kind.value].value,
    area: miss?.room ?? (tabArea() || null),
  });
  let waiting;
  let warnedOf; // the lesson whose warning is on screen, which saving then agrees to

  async function check() {
    const asked = JSON.stringify(lesson());
    const { does, warning, message } = await request("POST", "lessons", { ...lesson(), check: true }).catch((error) => error);
    if (asked !== JSON.stringify(lesson())) return;
    warnedOf = warning && asked;
    preview.replaceChildren(message ?? `${does} `, warning ? h("strong", null, warning) : "");
  }
  function oninput() {
    for (const { label, control, kinds } of rows) label.hidden = control.disabled = !kinds.includes(kind.value);
    preview.textContent = "What it would do is shown here. Nothing is run.";
    warnedOf = null;
    clearTimeout(waiting);
    if (lesson().text.trim() && lesson().target.trim()) waiting = setTimeout(check, CHECK_AFTER_MS);
  }
  async function save() {
    const { does } = await request("POST", "lessons", { ...lesson(), replace: warnedOf === JSON.stringify(lesson()) });
    clearTimeout(waiting);
    toast(does);
    load();
  }

  if (miss?.name) kind.value = "device";
  oninput();
  ask("Teach it", h("div.lesson", { oninput }, rows.map(({ label }) => label), preview), "Teach", save);
  (text ? targets[kind.value] : words).focus();
}

function missRow({ id, text, time, reply, why, room, count }) {
  const dismiss = () => request("DELETE", `misses/${encodeURIComponent(id)}`).catch(complain).then(load);
  return h("li", null,
    h("div.grow", null,
      h("p.title", { dir: "auto" }, text),
      reply && h("p.muted", { dir: "auto" }, reply),
      h("p.muted", null, [WHY[why], count > 1 && `${count} times`, room, dated(time)].filter(Boolean).join(" · "))),
    h("div.actions", null,
      h("button.primary", { "aria-label": `Teach ${text}`, onclick: () => teach(text) }, "Teach"),
      iconButton("close", `Dismiss ${text}`, dismiss)));
}

function taughtRow({ kind, text, means }) {
  const remove = () => ask("Remove these words?", h("p", { dir: "auto" }, text), "Remove",
    () => request("DELETE", `lessons?${new URLSearchParams({ text, kind })}`).then(load), { danger: true });
  return h("li", null,
    h("div.grow", null, h("p.title", { dir: "auto" }, text), h("p.muted", null, `${MEANS[kind]} ${kind === "routine" ? `“${means}”` : means}`)),
    h("div.actions", null, iconButton("delete", `Remove ${text}`, remove)));
}

export const load = loader(() => "misses", ({ misses, taught, is_on }) => {
  note.textContent = is_on ? "What it did not understand, and turns after which you said “that's wrong”." : "Memory is off, so no new misses are kept.";
  refill(missList, misses.length ? misses.map(missRow) : [h("li.empty", null, "No misses.")]);
  refill(taughtList, taught.length ? taught.map(taughtRow) : [h("li.empty", null, "Nothing has been taught yet.")]);
});
