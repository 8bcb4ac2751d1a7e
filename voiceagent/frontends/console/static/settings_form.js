// The fields and forms that the settings are made of. A refusal is shown beside the field that it is about.
import { h } from "./dom.js";
import { request } from "./link.js";
import { save } from "./settings_save.js";

let count = 0;

export function field(label, control, hint) {
  const id = (control.id = `setting-${++count}`);
  control.setAttribute("aria-describedby", `${id}-hint ${id}-fault`);
  const fault = h("p.bad.fault", { id: `${id}-fault`, role: "alert" });
  return h("div.field", null, h("label", { for: id }, label), control, h("p.muted", { id: `${id}-hint` }, hint), fault);
}

export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", maxlength: 2000, ...attributes });

export const secret = (name, attributes) => input(name, { type: "password", autocomplete: "new-password", ...attributes });

/** `options` are pairs of a value and its label. */
export const select = (name, options) => h("select", { name }, options.map(([value, label]) => h("option", { value }, label)));

/** A field that shows a key of the config, and knows whether it has been edited. */
export function setting(view, label, control, hint) {
  const [key, value] = [control.name, String(view.values[control.name] ?? "")];
  if (control.options && ![...control.options].some((one) => one.value === value)) control.append(h("option", { value }, value));
  control.value = value;
  control.dataset.was = control.value;
  if (view.secrets[key]) control.placeholder = "Stored, and not shown";
  control.disabled = key in view.overridden;
  return field(label, control, control.disabled ? overridden(view, key) : hint);
}

export const overridden = (view, key) => `Set by ${view.overridden[key]}, so it cannot be changed here.`;

/** Only what was edited. */
export function editedValues(form) {
  const edited = [...form.querySelectorAll("[data-was]")].filter((one) => one.value !== one.dataset.was);
  const typed = ({ value, dataset }) => (value && dataset.json ? JSON.parse(value) : value);
  return Object.fromEntries(edited.map((one) => [one.name, one.type === "number" && one.value ? Number(one.value) : typed(one)]));
}

function showFault(form, { message }) {
  const [, key = "", why = message] = message.match(/^([a-z_]+(?:\.[^:]+)?): (.*)$/s) ?? [];
  const controls = [...form.querySelectorAll(".field:not([hidden]) > [name]")];
  const control =
    controls.find(({ name }) => name === key || key.endsWith(`.${name}`)) ??
    controls.find(({ name, dataset }) => name.startsWith(`${key}.`) || key.startsWith(dataset.faults));
  const fault = control?.parentNode.querySelector(".fault") ?? form.querySelector(":scope > .fault");
  fault.textContent = why;
  control?.setAttribute("aria-invalid", "true");
  control?.focus();
  fault.scrollIntoView({ block: "nearest" });
}

/** Runs one job of a form at a time. The job is given a function to say how it is getting on. */
async function attempt(form, job) {
  if (form.ariaBusy) return;
  const say = (text) => (form.querySelector(".progress").textContent = text);
  for (const fault of form.querySelectorAll(".fault")) fault.textContent = "";
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
  say("");
  form.ariaBusy = "true";
  try {
    await job(say, form);
  } catch (error) {
    say("");
    showFault(form, error);
  } finally {
    form.ariaBusy = null;
  }
}

export const action = (label, job, attributes) =>
  h("button", { type: "button", onclick: ({ currentTarget }) => attempt(currentTarget.form, job), ...attributes }, label);

/** With a `check`, the edit is tested first. `done` is called once it is in force. */
export function form(view, fields, { verb = "Save", edit = (it) => ({ values: editedValues(it) }), check, more, done } = {}) {
  const commit = async () => (await save({ ...edit(element), version: view.version })) && done?.();
  const anyway = action("Save anyway", commit, { hidden: true });
  async function submit(say) {
    if (check) {
      say("Testing…");
      const { ok, text } = await request("POST", `settings/tests/${check}`, edit(element));
      anyway.hidden = ok;
      if (!ok) throw new Error(`The test failed. ${text}`);
      say(text);
    }
    await commit();
  }
  function onsubmit(event) {
    event.preventDefault();
    attempt(element, submit);
  }
  const buttons = h("div.choose", null, verb && h("button.primary", null, verb), anyway, more);
  const said = [h("p.progress.muted", { role: "status" }), h("p.bad.fault", { role: "alert" })];
  const element = h("form.settings", { onsubmit, oninput: () => (anyway.hidden = true) }, fields, buttons, said);
  return element;
}

/** Searches the network only when pressed. What answers is a stranger's text, so its address is shown first. */
export function finder(kinds, choose) {
  const list = h("div.choose");
  const offer = (one) => h("button", { type: "button", onclick: () => choose(one) }, `${one.address} · ${one.name}`);
  const search = action("Search my network", async (say) => {
    say("Searching…");
    const found = (await request("POST", "settings/nearby")).found.filter(({ kind }) => kinds.includes(kind));
    say("");
    const advice = found.length
      ? "Anything on a network can take any name, so choose only what you know is yours."
      : "Nothing answered. A search does not cross routers or leave a container, but you can type the address.";
    list.replaceChildren(h("p.muted", { role: "status" }, advice), ...found.map(offer));
  });
  return h("div.finder", null, search, list);
}
