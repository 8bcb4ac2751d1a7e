// The devices page. A control only asks: what it shows is always the device's own report.
import { $, ask, h, icon, iconButton, inWords, refill } from "./dom.js";
import { callTool, complain, loader, on, request } from "./link.js";
import { slider } from "./slider.js";

const SLIDERS = {
  brightness: ["Brightness", "set_light", "%"],
  color_temp_kelvin: ["Warmth", "set_light", " K", 100],
  percentage: ["Speed", "set_fan", "%"],
  position: ["Position", "set_cover", "%"],
  temperature: ["Target", "set_climate", "°", 0.5],
  volume: ["Volume", "set_volume", "%"],
};
const COLOURS = ["white", "red", "orange", "yellow", "green", "blue", "purple", "pink"];
// For each kind, its buttons: a label, a tool, its arguments, the state in which it shows as chosen, and the state or
// action that the device must have.
const button = (tool) => ([action, state, needs = state ?? action]) => [inWords(action), tool, { action }, state, needs];
const OPENERS = [["open", "open"], ["close", "closed"], ["stop"]].map(button("set_cover"));
const BUTTONS = {
  cover: OPENERS,
  valve: OPENERS,
  lock: [["Lock", "set_lock", { locked: true }, "locked"], ["Unlock", "set_lock", { locked: false }, "unlocked"]],
  media_player: [["previous"], ["play", "playing"], ["pause", "paused"], ["next"]].map(button("control_media")),
  vacuum: [["start", "cleaning"], ["pause", "paused"], ["dock", "docked", "returning"]].map(button("control_vacuum")),
  scene: [["Activate", "activate", {}]],
  script: [["Run", "activate", {}]],
  button: [["Press", "activate", {}]],
};
// Kinds whose states are their own, with the tool and the argument that choose one.
const MODES = { climate: ["set_climate", "mode"], water_heater: ["set_climate", "mode"], select: ["set_option", "option"], alarm_control_panel: ["set_option", "option"] };
const OPENINGS = ["door", "window", "opening", "garage_door"];
const ICONS = { script: "scene", button: "scene", climate: "climate", water_heater: "climate", alarm_control_panel: "lock" };
const SWITCHES = ["humidifier", "automation", "siren", "remote", "group"]; // drawn as switches are
const TOGGLED = ["light", "switch", "fan", "media_player", ...SWITCHES];
const cards = new Map();
let home = { devices: [], areas: [] };
let arrangement;
let found; // the IDs that fit the search, if there is one

function describe({ kind, state, attributes, denied }) {
  if (state === "unavailable") return "Offline";
  if (["scene", "script", "button"].includes(kind)) return inWords(kind);
  if (kind === "binary_sensor" && OPENINGS.includes(attributes.device_class)) state = { on: "open", off: "closed" }[state] ?? state;
  const unit = attributes.unit ?? "";
  const degrees = attributes.current_temperature ?? (kind === "weather" ? attributes.temperature : null);
  const reading = kind === "sensor" || kind === "number" ? `${state} ${unit}` : inWords(state);
  return [reading, degrees != null && `${degrees} ${unit}`, attributes.title, denied && "Control is denied"].filter(Boolean).join(" · ");
}

/** Only those that would work. */
function buttonsOf({ kind, can }) {
  if (!(kind in MODES)) return (BUTTONS[kind] ?? []).filter(([, , , , needs]) => !needs || [...can.states, ...can.actions].includes(needs));
  const [tool, argument] = MODES[kind];
  const modes = can.states.filter((mode) => mode !== "on" || kind === "select");
  if (modes.join() === "off") return [["On", "turn_on", {}, "on"], ["Off", "turn_off", {}, "off"]];
  return modes.map((mode) => [inWords(mode), tool, { [argument]: mode }, mode]);
}

function fill(entry, device) {
  const { card, busy } = entry;
  const { id, kind, attributes } = device;
  const name = device.name.replaceAll("_", " "); // or it would break in mid-word
  const isOffline = device.state === "unavailable";
  const disabled = isOffline || device.denied;
  const isOn = kind === "lock" ? device.state === "unlocked" : device.is_on && device.can.states.length > 0;
  async function call(tool, args) {
    await callTool(tool, { devices: [id], ...args });
    await load(); // or the next key press would start from the old value
    entry.shown = undefined; // a control that was not obeyed goes back
    show();
  }

  function setter([setting, [min, max]]) {
    const [label, tool, unit, step = 1] = SLIDERS[setting];
    const shown = h("span", null, attributes[setting] == null ? "–" : `${attributes[setting]}${unit}`);
    const rail = slider({ min, max, step, value: attributes[setting] ?? min, disabled, "aria-label": `${label} of ${name}` }, {
      onmove: (value) => (shown.textContent = `${value}${unit}`),
      send: (value) => call(tool, { [setting]: value }),
      onbusy(isBusy) {
        busy[isBusy ? "add" : "delete"](setting);
        if (!isBusy) show();
      },
    });
    return h("div.slider", null, h("span", null, label), rail, shown);
  }

  function colours() {
    const now = attributes.color ?? "";
    const choices = [...new Set([now, ...COLOURS])].map((value) => h("option", { value, selected: value === now }, inWords(value)));
    const onchange = ({ target }) => call("set_light", { color: target.value });
    return h("div.slider", null, h("span", null, "Colour"), h("select", { disabled, onchange, "aria-label": `Colour of ${name}` }, choices));
  }

  const buttons = buttonsOf(device).map(([label, tool, args, state]) =>
    h("button", { disabled, "aria-label": `${label} ${name}`, ...(state && { "aria-pressed": state === device.state }), onclick: () => call(tool, args) }, label));
  const toggle = TOGGLED.includes(kind) && device.can.states.includes("on") &&
    h("button.toggle", { role: "switch", "aria-checked": isOn, "aria-label": name, disabled, onclick: () => call(isOn ? "turn_off" : "turn_on") });
  card.className = ["card", ["light", "lock"].includes(kind) && kind, isOn && "on", isOffline && "offline"].filter(Boolean).join(" ");
  refill(card, [
    h("header", null,
      h("span.badge", null, icon(ICONS[kind] ?? (SWITCHES.includes(kind) ? "switch" : kind in BUTTONS || TOGGLED.includes(kind) ? kind : "sensor"))),
      h("div.grow", null, h("p.title", null, name), h("p.muted", null, describe(device))),
      iconButton("edit", `Edit ${name}`, () => edit(id)),
      toggle),
    ...Object.entries(device.can.settings).filter(([setting]) => setting in SLIDERS).map(setter),
    "color" in device.can.settings && isOn && colours(),
    buttons.length && h("div.choices", null, buttons),
  ]);
}

function edit(id) {
  const device = home.devices.find((one) => one.id === id);
  const nicknames = home.nicknames[id] ?? [];
  const fixed = device.aliases.filter((alias) => !nicknames.includes(alias));
  ask(device.name, [
    h("label", null, "Room",
      h("input", { name: "area", value: device.area, list: "areas", maxlength: 60, autocomplete: "off" }),
      h("span.muted", null, "Leave it empty for the room that it came with.")),
    h("datalist", { id: "areas" }, home.areas.map((area) => h("option", { value: area }))),
    h("label", null, "Other names, one a line",
      h("textarea", { name: "nicknames", rows: 3 }, nicknames.join("\n")),
      fixed.length && h("span.muted", null, `It also answers to: ${fixed.join(", ")}`)),
    h("p.muted", null, id),
  ], "Save", async (form) => {
    // Only what was edited is saved, since someone else may have changed the rest meanwhile.
    const area = form.area.trim();
    const edits = area === (device.area ?? "") ? {} : { area: area || null };
    const typed = form.nicknames.split("\n").map((name) => name.trim()).filter(Boolean);
    if (typed.join("\n") !== nicknames.join("\n")) {
      const now = (await request("GET", "devices")).nicknames[id] ?? [];
      edits.nicknames = [...now.filter((name) => typed.includes(name) || !nicknames.includes(name)), ...typed.filter((name) => !nicknames.includes(name))];
    }
    await request("PUT", `devices/${encodeURIComponent(id)}`, edits);
    await Promise.all([load(), search()]);
  });
}

/** Leaves alone the cards that have not changed, so that a report does not take a control from under the hand. */
function show() {
  const devices = home.devices.filter(({ id, kind }) => !["todo", "calendar"].includes(kind) && (found?.has(id) ?? true)); // these have pages
  for (const device of devices) {
    const entry = cards.get(device.id) ?? cards.set(device.id, { card: h("li"), busy: new Set() }).get(device.id);
    if (entry.shown === JSON.stringify(device) || entry.busy.size) continue;
    entry.shown = JSON.stringify(device);
    fill(entry, device);
  }
  const arranged = JSON.stringify([Boolean(found), devices.map(({ id, area }) => [id, area])]);
  if (arranged === arrangement) return;
  arrangement = arranged;
  const groups = [...home.areas, null].flatMap((area) => {
    const here = devices.filter((device) => device.area === area).map(({ id }) => cards.get(id).card);
    return here.length ? [h("h2", null, area ?? "No room"), h("ul.cards", null, here)] : [];
  });
  refill($("device-list"), groups.length ? groups : [h("p.empty", null, found ? "No device fits." : "No devices have been found.")]);
}

async function search() {
  const text = $("device-search").value.trim();
  const answer = text && (await request("GET", `devices?${new URLSearchParams({ search: text })}`).catch(complain));
  if (text !== $("device-search").value.trim()) return;
  found = answer ? new Set(answer.devices.map(({ id }) => id)) : undefined;
  show();
}

export const load = loader(() => "devices", (answer) => {
  home = answer;
  show();
});

on("devices", ({ devices }) => {
  const changed = new Map(devices.map((device) => [device.id, device]));
  home.devices = home.devices.map((device) => changed.get(device.id) ?? device);
  if (!$("devices").hidden) show();
});
on("page", show);
$("device-search").oninput = search;
