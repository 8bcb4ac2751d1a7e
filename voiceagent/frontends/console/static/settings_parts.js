// The forms that setting up shares with the Settings page: the home, the room and the voice.
import { capitalised, h } from "./dom.js";
import { request } from "./link.js";
import { action, editedValues, field, finder, form, input, secret, select, setting } from "./settings_form.js";

const LOGINS = { "home_assistant.url": "home_assistant.token", "mqtt.url": "mqtt.password" };
const languages = new Intl.DisplayNames(["en"], { type: "language", fallback: "code" });

export const languageName = (code) => languages.of(code.replace("_", "-"));

export function voiceName(name) {
  const [, locale, speaker] = name?.match(/^([a-z]{2,3}_[A-Z]{2})-(\w+)-\w+$/) ?? [];
  return speaker ? `${capitalised(speaker)} (${languageName(locale)})` : (name ?? "The usual voice");
}

export function homeForm(view, options) {
  const login = (key, hint) => (view.secrets_in_environment[key] ? `It is taken from ${view.secrets_in_environment[key]}. Enter it again for a new address.` : hint);
  const groups = {
    home_assistant: [
      setting(view, "Address of Home Assistant", input("home_assistant.url", { inputmode: "url", placeholder: "http://homeassistant.local:8123" })),
      setting(view, "Access token", secret("home_assistant.token"),
        login("home_assistant.token", "In Home Assistant, open your profile, then Security, and create a long-lived access token.")),
    ],
    mqtt: [
      setting(view, "Address of the broker", input("mqtt.url", { inputmode: "url", placeholder: "mqtt://192.168.1.10:1883" })),
      setting(view, "User name", input("mqtt.username"), "Leave both empty if the broker has no login."),
      setting(view, "Password", secret("mqtt.password"), login("mqtt.password")),
    ],
  };
  const kind = select("kind", [["home_assistant", "Home Assistant"], ["mqtt", "An MQTT broker, as for Zigbee2MQTT"]]);
  function show(name) {
    kind.value = name;
    for (const [group, fields] of Object.entries(groups)) for (const one of fields) one.hidden = group !== name;
  }
  kind.onchange = () => show(kind.value);
  show(view.values["mqtt.url"] && !view.values["home_assistant.url"] ? "mqtt" : "home_assistant");
  const search = finder(Object.keys(groups), (found) => {
    show(found.kind);
    element.elements[`${found.kind}.url`].value = found.address;
    groups[found.kind][1].querySelector("input").focus();
  });
  function edit() {
    const values = Object.fromEntries(Object.entries(editedValues(element)).filter(([key]) => key.startsWith(`${kind.value}.`)));
    const address = `${kind.value}.url`;
    if (!element.elements[address].value.trim() && !view.values[address]) throw new Error(`${address}: Enter its address.`);
    if (address in values && !(LOGINS[address] in view.overridden)) values[LOGINS[address]] ??= null; // the old one is for the old address
    return { values };
  }
  const fields = [search, field("Connect to", kind), ...groups.home_assistant, ...groups.mqtt];
  const element = form(view, fields, { verb: "Test and connect", check: "home", edit, ...options });
  return element;
}

export function roomForm(view, areas, options) {
  const rooms = select("area", [["", "No room"], ...areas.map((area) => [area, area])]);
  return form(view, setting(view, "This microphone’s room", rooms, "“Turn on the lights” then means the lights in that room."), options);
}

export function voiceForm(view, { withLanguage = false, ...options } = {}) {
  const byName = view.choices.languages.map((code) => [code, languageName(code)]).sort((a, b) => a[1].localeCompare(b[1]));
  const language = setting(view, "Language", select("language", byName), "English and Mandarin understand ordinary speech. Others take set sentences.");
  const voices = select("voice.name", [["", voiceName()], ...view.choices.voices.map((name) => [name, voiceName(name)]), ["?", "Another Piper voice…"]]);
  const other = field("Name of the voice", input("name", { placeholder: "en_US-kristin-medium" }), "Any voice in rhasspy/piper-voices. Each has its own licence.");
  other.hidden = true;
  voices.onchange = () => (other.hidden = voices.value !== "?");
  function edit() {
    const values = editedValues(element);
    if (voices.value === "?") values["voice.name"] = element.elements.name.value;
    return { values };
  }
  const hear = action("Hear it", async (say) => {
    const speaker = new AudioContext(); // made during the press, or a phone would keep it silent
    say("Getting the voice. A new one is a download of 60 MB or more…");
    try {
      const sample = await request("POST", "settings/sample", edit());
      say("Playing…");
      play(speaker, sample).then(() => say("That is how it will sound."));
    } catch (error) {
      speaker.close();
      throw error;
    }
  });
  const speed = setting(view, "Speed", input("voice.speed", { type: "number", min: 0.5, max: 2, step: "any" }), "1 is usual. From 0.5 to 2.");
  const fields = [withLanguage && language, setting(view, "Voice", voices), other, speed];
  const element = form(view, fields, { edit, ...options, more: [hear, options.more].flat() });
  return element;
}

function play(speaker, { rate, sound }) {
  const pcm = new Int16Array(Uint8Array.from(atob(sound), (byte) => byte.charCodeAt(0)).buffer);
  const buffer = speaker.createBuffer(1, Math.max(1, pcm.length), rate);
  buffer.copyToChannel(Float32Array.from(pcm, (sample) => sample / 32768), 0);
  const source = new AudioBufferSourceNode(speaker, { buffer });
  source.connect(speaker.destination);
  source.start();
  return new Promise((resolve) => (source.onended = () => resolve(speaker.close())));
}

export const note = (text) => h("p.muted", null, text);
