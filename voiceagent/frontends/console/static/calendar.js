// The calendar page. Times are the home's, as it speaks them. They are reckoned as UTC here, so the browser's zone never shifts them.
import { $, ask, h, refill } from "./dom.js";
import { change, field, heading, removeButton, report, undoBar } from "./household.js";
import { loader } from "./link.js";

const DAYS = 28;
const [HOUR_MS, DAY_MS] = [3_600_000, 86_400_000];
const REPEATS = { "": "Never", daily: "Every day", weekly: "Every week", fortnightly: "Every two weeks", monthly: "Every month", yearly: "Every year" };
let start = ""; // the first day shown; none for today
let shown;

const ms = (moment) => Date.parse(`${moment.length > 10 ? moment : `${moment}T00:00`}Z`);
const written = (time) => new Date(time).toISOString().slice(0, 16);
const dayOf = (moment) => moment.slice(0, 10);
const daysOn = (day, count) => dayOf(written(ms(day) + count * DAY_MS));
const format = (moment, options) => new Date(ms(moment)).toLocaleString([], { timeZone: "UTC", ...options });
const clock = (moment) => format(moment, { hour: "numeric", minute: "2-digit" });
const date = (moment, weekday) => format(moment, { weekday, day: "numeric", month: "short", year: moment.slice(0, 4) === shown.today.slice(0, 4) ? undefined : "numeric" });
const nameOf = (calendar) => calendar || "Built-in calendar";
const titleOf = (event) => event.title || "Untitled";
const lastDay = (event) => dayOf(event.all_day || event.end === event.start ? event.end : written(ms(event.end) - 1));

const span = h("p.grow.title", { "aria-live": "polite" });
const notes = h("div");
const agenda = h("div.agenda");
const go = (label, to) => h("button", { onclick: () => shown && turnTo(to()) }, label);
$("calendar").append(
  heading("Calendar", h("button.primary", { onclick: () => shown && addEvent() }, "New event")),
  h("div.bar.paging", null, span, go("Earlier", () => daysOn(start || shown.today, -DAYS)), go("Today", () => ""), go("Later", () => daysOn(start || shown.today, DAYS))),
  notes, agenda, h("div.foot", null, undoBar(["add_event", "edit_event", "delete_event"])));

function turnTo(day) {
  start = day;
  return load();
}

function hours(event, day) {
  const [starts, ends] = [dayOf(event.start) === day, lastDay(event) === day];
  if (event.all_day || !(starts || ends)) return "All day";
  if (!(starts && ends)) return starts ? `From ${clock(event.start)}` : `Until ${clock(event.end)}`;
  return event.start === event.end ? clock(event.start) : `${clock(event.start)} – ${clock(event.end)}`;
}

function row(event, day) {
  const isFixed = !event.can.includes("move") && !event.can.includes("remove");
  const details = [hours(event, day), event.location, shown.calendars.length > 1 && event.calendar, event.repeats && "Repeats", isFixed && "Read-only"];
  return h("li", null, h("button.event", { "data-key": `${day} ${event.id}`, onclick: () => editEvent(event) },
    h("span.title", { dir: "auto" }, titleOf(event)), h("span.muted", null, details.filter(Boolean).join(" · "))));
}

/** The controls for the title and the times. Moving the start takes the end along. */
function detailsForm(event) {
  const input = (type, value, label) => h("input", { type, value, required: true, "aria-label": label, min: type === "date" && "1971-01-01", max: type === "date" && "2200-12-31" });
  const title = h("input", { value: event.title, required: true, maxlength: 120, autocomplete: "off", dir: "auto" });
  const allDay = h("input", { type: "checkbox", checked: event.all_day, onchange: showTimes });
  const [from, to] = [["Start", event.start, "09:00"], ["End", event.end, "10:00"]].map(([name, moment, usual]) =>
    [input("date", dayOf(moment), `${name} date`), input("time", event.all_day ? usual : moment.slice(11), `${name} time`)]);
  const read = ([day, time]) => `${day.value}T${time.value || "00:00"}`;
  let before = ms(read(from));
  for (const control of from) {
    control.onchange = () => {
      if (!from.every((one) => one.validity.valid)) return;
      const end = ms(read(to)) + ms(read(from)) - before;
      if (Number.isFinite(end)) [to[0].value, to[1].value] = written(end).split("T");
      before = ms(read(from));
    };
  }
  function showTimes() {
    for (const [, time] of [from, to]) time.hidden = time.disabled = allDay.checked;
  }
  showTimes();
  const pair = (name, controls) => h("fieldset.moment", null, h("legend", null, name), controls);
  return {
    fields: [field("Title", title), h("label.check", null, allDay, "All day"), pair("Starts", from), pair("Ends", to)],
    values: () => ({ title: title.value, start: read(from), end: read(to), all_day: allDay.checked }),
  };
}

/** Saves, and shows the weeks that the event is now in. */
async function save(path, values) {
  await change(path, values);
  const isInView = dayOf(values.end) >= shown.start && dayOf(values.start) < daysOn(shown.start, DAYS);
  turnTo(isInView ? start : dayOf(values.start));
}

function addEvent() {
  const noon = `${shown.start}T12:00`;
  const form = detailsForm({ title: "", start: noon, end: written(ms(noon) + HOUR_MS), all_day: false });
  const open = shown.calendars.filter(({ name, can }) => name && can.includes("add"));
  const select = (name, options) => h("select", { name }, options.map(([value, text]) => h("option", { value }, text)));
  const where = open.length > 1 ? field("Calendar", select("calendar", open.map(({ name }) => [name, name]))) : h("p.muted", null, `It goes on: ${nameOf(open[0]?.name)}.`);
  ask("New event", [...form.fields, field("Repeats", select("repeat", Object.entries(REPEATS))), where], "Add", (more) => save("events", { ...form.values(), ...more }));
}

function editEvent(event) {
  const [canEdit, canDelete] = ["move", "remove"].map((what) => event.can.includes(what));
  const remove = (label, series) => removeButton(label, () => change(`events/${event.id}/delete`, { series }).catch(report).then(load));
  const removals = canDelete && h("div.choices", null, event.repeats ? [remove("Delete this one", false), remove("Delete the series", true)] : remove("Delete", false));
  const place = event.location && h("p.muted", null, `Place: ${event.location}`);
  if (canEdit) {
    const form = detailsForm(event);
    const series = event.repeats && h("p.muted", null, "This event repeats. A change is to this one only. To change them all, delete the series and add it again.");
    return ask("Edit event", [...form.fields, place, series, removals], "Save", () => save(`events/${event.id}`, form.values()));
  }
  const days = [...new Set([dayOf(event.start), lastDay(event)])].map((day) => `${date(day, "long")}, ${hours(event, day)}`);
  const why = `${nameOf(event.calendar)} ${canDelete ? "does not let its events be edited" : "can only be read"} from here. Change this event in the calendar that it comes from.`;
  const dialog = h("dialog", { "aria-label": titleOf(event), onclose: () => dialog.remove() },
    h("form", { onsubmit: (submit) => (submit.preventDefault(), dialog.close()) },
      h("h2", null, titleOf(event)), h("p", null, days.join(" to ")), place, h("p.muted", null, why), removals, h("div.buttons", null, h("button", { autofocus: true }, "Close"))));
  document.body.append(dialog);
  dialog.showModal();
}

export const load = loader(() => `calendar?days=${DAYS}${start && `&start=${start}`}`, (answer) => {
  const { today, zone, calendars, events, total } = (shown = answer);
  const days = Array.from({ length: DAYS }, (_, count) => daysOn(answer.start, count));
  span.textContent = `${date(days[0])} – ${date(days.at(-1))}`;
  const unread = calendars.filter((calendar) => calendar.unread);
  notes.replaceChildren(...[
    ...unread.map(({ name }) => `${nameOf(name)} cannot be read just now, so its events are missing.`),
    ...calendars.filter(({ outdated }) => outdated).map(({ name }) => `${nameOf(name)} cannot be reached just now, so its events may be out of date.`),
    zone.offset_minutes !== -new Date().getTimezoneOffset() && `Times are those at home (${zone.name}), not this device's.`,
    total > events.length && `Only the first ${events.length} of ${total} events are shown.`,
  ].filter(Boolean).map((text) => h("p.note", null, text)));
  const near = { [daysOn(today, -1)]: "Yesterday", [today]: "Today", [daysOn(today, 1)]: "Tomorrow" };
  const sections = days.flatMap((day) => {
    const own = events.filter((event) => dayOf(event.start) <= day && day <= lastDay(event));
    return own.length ? [h("h2", null, [near[day], date(day, "long")].filter(Boolean).join(" · ")), h("ul.items", null, own.map((event) => row(event, day)))] : [];
  });
  const nothing = h("p.empty", null, "Nothing is planned in these four weeks. Choose New event, or say “put the dentist on the calendar on Friday at ten”.");
  refill(agenda, sections.length || unread.length ? sections : [nothing]);
});
