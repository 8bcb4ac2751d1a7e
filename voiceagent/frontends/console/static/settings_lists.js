// The settings that are lists: satellites, calendars, feeds, and rules for devices.
import { ask, h } from "./dom.js";
import { action, field, finder, form, input, overridden, secret, select } from "./settings_form.js";
import { note } from "./settings_parts.js";
import { save } from "./settings_save.js";

const RULES = { deny: "Never control it", ask: "Always ask first", trust: "Trusted: never ask" };

/** `entries` hold a title, a line of detail, and the edit that removes each. */
function list(view, key, entries, fields, options) {
  const confirmed = (title) => new Promise((resolve) => {
    const warning = note("To have it back, you would enter it again.");
    ask(`Remove ${title}?`, warning, "Remove", () => resolve(true), { danger: true });
    warning.closest("dialog").addEventListener("close", () => resolve(false));
  });
  const isFixed = key in view.overridden;
  const rows = entries.map(([title, detail, edit]) => {
    const remove = async () => (await confirmed(title)) && save({ ...edit, version: view.version });
    const button = !isFixed && action("Remove", remove, { "aria-label": `Remove ${title}` });
    return h("li", null, h("div.grow", null, h("p.title", null, title), note(detail)), button);
  });
  const shown = rows.length > 0 && h("ul.rows", null, rows);
  return isFixed ? form(view, [shown, note(overridden(view, key))], { verb: "" }) : form(view, [shown, ...fields], options);
}

export function satellitesForm(view, areas) {
  const kind = select("kind", [["esphome", "ESPHome, such as a Voice Preview Edition"], ["satellite", "Wyoming, or a voiceagent satellite"]]);
  const area = areas.length ? select("area", areas.map((name) => [name, name])) : input("area", { required: true });
  const [address, key] = [input("address", { required: true, inputmode: "url", "data-faults": "rooms" }), secret("key")];
  const keyField = field("Encryption key", key, "From its ESPHome config. Leave it empty if it has none.");
  kind.onchange = () => {
    keyField.hidden = kind.value !== "esphome";
    address.placeholder = `192.168.1.20:${keyField.hidden ? 10700 : 6053}`;
  };
  kind.onchange();
  const search = finder(["esphome", "satellite"], (found) => {
    [kind.value, address.value] = [found.kind, found.address];
    kind.onchange();
    area.focus();
  });
  const entries = view.rooms.map((room, at) => [room.area, room.esphome ?? room.satellite, { remove_room: at }]);
  const fields = [search, field("Kind of satellite", kind), field("Address and port", address), keyField, field("Its room", area)];
  const edit = () => ({ add_room: { area: area.value, [kind.value]: address.value, key: keyField.hidden ? "" : key.value } });
  return list(view, "rooms", entries, fields, { verb: "Test and add", check: "rooms", edit });
}

export function calendarsForm(view) {
  const kind = select("kind", [["url", "A link to an .ics file, to read"], ["caldav", "A CalDAV account, to read and write"]]);
  const [name, username, password] = [input("name", { required: true }), input("username"), secret("password")];
  const address = input("address", { required: true, inputmode: "url", "data-faults": "calendars" });
  const entries = view.calendars.map((one, at) => [one.name, one.host ?? "A file", { remove_calendar: at }]);
  const fields = [
    field("Name of the calendar", name, "As you would say it, such as Family."), field("Kind of calendar", kind),
    field("Address of the calendar", address, "Only its host is shown afterwards."),
    field("User name, if it needs one", username), field("Password, if it needs one", password),
  ];
  const edit = () => ({ add_calendar: { name: name.value, [kind.value]: address.value, username: username.value, password: password.value } });
  return list(view, "calendars", entries, fields, { verb: "Test and add", check: "calendars", edit });
}

export function feedsForm(view) {
  const name = input("name", { required: true, maxlength: 40 });
  const url = input("url", { required: true, inputmode: "url", placeholder: "https://example.org/rss.xml", "data-faults": "news" });
  const entries = view.feeds.map((one) => [one.name, one.host, { remove_feed: one.name }]);
  const fields = [field("Name of the feed", name, "As you would say it, such as Sport."), field("Address of the feed", url, "RSS or Atom.")];
  return list(view, "news.feeds", entries, fields, { verb: "Add", edit: () => ({ add_feed: { name: name.value, url: url.value } }) });
}

export function rulesForm(view, devices) {
  const label = ({ name, area }) => (area ? `${name} (${area})` : name);
  const labels = new Map(devices.map((one) => [one.id, label(one)]));
  const device = select("devices", [["", "Choose a device"], ...[...labels].sort((a, b) => a[1].localeCompare(b[1]))]);
  device.required = true;
  const rule = select("rule", Object.entries(RULES));
  const entries = Object.entries(view.rules).map(([key, is]) => [`Rule for ${labels.get(key) ?? key}`, RULES[is], { devices: { [key]: "usual" } }]);
  const fields = [field("Device", device), field("Rule", rule, "With no rule, it asks before whatever could let someone in.")];
  return list(view, "devices", entries, fields, { verb: "Set the rule", edit: () => ({ devices: { [device.value]: rule.value } }) });
}
