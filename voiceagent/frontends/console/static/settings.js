// The Settings page: a section for each thing, which says how it is set and opens to a form.
import { $, counted, h, inWords } from "./dom.js";
import { complain, on, request } from "./link.js";
import { action, editedValues, field, form, input, overridden, secret, select, setting } from "./settings_form.js";
import { calendarsForm, feedsForm, rulesForm, satellitesForm } from "./settings_lists.js";
import { homeForm, languageName, note, roomForm, voiceForm, voiceName } from "./settings_parts.js";
import { isOpen, phoneForm } from "./settings_phone.js";
import { save } from "./settings_save.js";

let shown;

function wakeForm(view) {
  const words = select("wake.word", view.choices.wake_words.map((word) => [word, inWords(word)]));
  const when = select("wake.enabled", [["true", "Only after the wake word"], ["false", "All the time"]]);
  when.dataset.json = "true";
  return form(view, [setting(view, "Wake word", words, "For this machine’s microphone. A satellite may have its own."), setting(view, "Listen", when)]);
}

function llmForm(view) {
  const was = view.values["llm.server"];
  if (was === "off" && "llm.server" in view.overridden) return form(view, note(`${overridden(view, "llm.server")} Start it without that to choose one.`), { verb: "" });
  const kind = select("kind", [["off", "None"], ["embedded", "The built-in one"], ["server", "A server, such as Ollama"]]);
  const address = input("llm.server", { inputmode: "url", placeholder: "http://localhost:11434/v1" });
  const server = setting(view, "Address of the server", address, "Questions, and what is needed to answer them, are sent there. A key goes in OPENAI_API_KEY, in the environment.");
  const model = setting(view, "Model", input("llm.model"), "Leave it empty to have one chosen.");
  const key = field("The key in OPENAI_API_KEY", secret("llm_key"), "Enter it again to let it go to a new address.");
  const show = () => {
    [server.hidden, model.hidden, key.hidden] = [kind.value !== "server" && !kind.disabled, kind.value === "off", kind.value !== "server" || !view.has_llm_key];
    address.required = !server.hidden;
  };
  [kind.value, kind.disabled] = [was.includes("://") ? "server" : was, address.disabled];
  kind.onchange = () => {
    address.value = kind.value !== "server" ? kind.value : was.includes("://") ? was : "";
    show();
  };
  show();
  const edit = (it) => ({ values: editedValues(it), llm_key: it.elements.llm_key.value });
  return form(view, [field("Language model", kind, "It answers questions and chats. Commands need none. The built-in one is a download of a gigabyte or more."), server, model, key], { check: "llm", edit });
}

function pinForm(view) {
  const digits = { inputmode: "numeric", required: true, maxlength: 12 };
  const [pin, again, isFixed] = [secret("safety.pin", digits), secret("again", digits), "safety.pin" in view.overridden];
  function edit() {
    if (pin.value !== again.value) throw new Error("again: The two differ. Enter the same digits in both.");
    return { values: { "safety.pin": pin.value } };
  }
  const remove = view.secrets["safety.pin"] && action("Remove the PIN", () => save({ values: { "safety.pin": null }, version: view.version }));
  const fields = [setting(view, "New PIN", pin, "4 to 12 digits. It is asked for before a door is unlocked, and before a safety setting is loosened.")];
  return isFixed ? form(view, fields, { verb: "" }) : form(view, [...fields, field("The same again", again)], { edit, more: remove });
}

function quietForm(view) {
  const time = (key) => input(`quiet_hours.${key}`, { type: "time" });
  const volume = input("quiet_hours.volume", { type: "number", min: 10, max: 100 });
  const values = { "quiet_hours.start": null, "quiet_hours.end": null };
  const off = view.values["quiet_hours.start"] && action("Have no quiet hours", () => save({ values, version: view.version }));
  return form(view, [setting(view, "From", time("start")), setting(view, "Until", time("end")), setting(view, "Volume then, in percent", volume)], { more: off });
}

function show(view, { devices, areas }) {
  const { values } = view;
  const some = ({ length }, noun) => (length ? counted(length, noun) : "None");
  const llm = { off: "None", embedded: "Built in" }[values["llm.server"]] ?? values["llm.server"];
  const sections = [
    ["Home", [values["home_assistant.url"], values["mqtt.url"]].filter(Boolean).join(", ") || "Simulated", homeForm(view)],
    ["Room", values.area ?? "None", roomForm(view, areas)],
    ["Language and voice", `${languageName(values.language)} · ${voiceName(values["voice.name"])}`, voiceForm(view, { withLanguage: true })],
    ["Wake word", values["wake.enabled"] ? inWords(values["wake.word"]) : "Listens all the time", wakeForm(view)],
    ["Language model (LLM)", llm, llmForm(view)],
    ["Quiet hours", values["quiet_hours.start"] ? `${values["quiet_hours.start"]} to ${values["quiet_hours.end"]}` : "None", quietForm(view)],
    ["PIN", view.secrets["safety.pin"] ? "Set" : "None", pinForm(view)],
    ["Protected and trusted devices", some(Object.keys(view.rules), "rule"), rulesForm(view, devices)],
    ["Satellites", some(view.rooms, "satellite"), satellitesForm(view, areas)],
    ["Calendars", some(view.calendars, "calendar"), calendarsForm(view)],
    ["News feeds", some(view.feeds, "feed"), feedsForm(view)],
    ["Phone", isOpen(view) ? "Open to your network" : "Bring one in with a QR code", phoneForm(view)],
  ];
  const open = $("settings").querySelector("details[open] .title")?.textContent;
  const details = sections.map(([title, state, content]) =>
    h("details", { name: "settings", open: title === open }, h("summary", null, h("span.title", null, title), h("span.muted", null, state)), content));
  const header = h("header", null, h("h1", null, "Settings"), h("a.guide", { href: "#setup" }, "Set up step by step"));
  $("settings").replaceChildren(header, ...details, note(`Saving writes ${view.file} and restarts the assistant, which takes a few seconds. Timers are kept.`));
  if (document.activeElement === document.body) $("settings").querySelector("details[open] summary")?.focus();
}

export async function load() {
  try {
    const [view, home] = await Promise.all([request("GET", "settings"), request("GET", "devices")]);
    const state = JSON.stringify([view, home.areas, home.devices.map(({ id }) => id)]);
    if (state !== shown) show(view, home); // or what is being typed would be lost
    shown = state;
  } catch (error) {
    if (error.status && !shown) $("settings").replaceChildren(h("header", null, h("h1", null, "Settings")), h("p.bad", { role: "alert" }, error.message));
    else if (error.status) complain(error);
  }
}

on("outdated", async (error) => {
  const before = shown;
  if (!$("settings").hidden) await load();
  if (shown !== before) complain(error); // the form that said so has gone
});
on("settings", () => $("settings").hidden || load());
