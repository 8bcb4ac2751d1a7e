// The lists page. A ticked row stays where it is, so that nothing moves under the thumb and any tick can be undone.
import { $, ask, h, icon, refill } from "./dom.js";
import { call, change, field, heading, removeButton, report, undoBar } from "./household.js";
import { complain, request } from "./link.js";
import { SETTLE_MS } from "./taps.js";

const rowsByList = new Map();
let lists = [];
let chosen = localStorage.getItem("list");
let version = 0; // rises with every loading and change, so that an answer from before one is dropped
let underWay = 0;
let movedAt = 0; // when rows last shifted
let shownTabs;

const current = () => lists.find(({ id }) => id === chosen) ?? lists[0];
const rowsOf = ({ id }) => rowsByList.get(id) ?? [];
const isFixed = (list) => list.offline || list.denied;

const tabs = h("div.tabs", { role: "group", "aria-label": "Lists" });
const note = h("p.note", { hidden: true });
const items = h("ul.items");
const empty = h("p.empty", { hidden: true });
const clear = h("button", { hidden: true, onclick: clearTicked }, "Clear ticked");
const drop = h("button.quiet", { hidden: true, onclick: () => call("delete_list", { name: current().own_name }).catch(report) }, "Delete this list");
const words = h("input.grow", { "aria-label": "Add an item", placeholder: "Add an item", maxlength: 200, autocomplete: "off", enterkeyhint: "enter", dir: "auto" });
const adder = h("form.adder", { hidden: true, onsubmit: add }, words, h("button.primary", null, "Add"));
$("lists").append(
  heading("Lists", h("button", { onclick: newList }, "New list")),
  tabs, note, items, empty, h("div.bar", null, clear, drop), h("div.foot", null, undoBar(["delete_list"]), adder));

async function changing(work) {
  underWay++;
  version++;
  try {
    return await work();
  } finally {
    if (!--underWay) await load();
  }
}

function newRow(list, text) {
  const row = { text, isTicked: false, changedAt: 0 };
  const settled = (work) => () => Date.now() - Math.max(row.changedAt, movedAt) > SETTLE_MS && work();
  const box = h("button.tick", { role: "checkbox", onclick: settled(() => tick(list, row, !row.isTicked)) });
  const side = h("button.quiet", { onclick: settled(() => (row.isTicked ? tick(list, row, false) : edit(list, row))) });
  row.element = h("li", null, box, side);
  row.show = () => {
    box.replaceChildren(h("span.box", null, icon("check")), h("span.grow", { dir: "auto" }, row.text));
    box.ariaChecked = row.isTicked;
    side.replaceChildren(row.isTicked ? "Undo" : icon("edit"));
    side.ariaLabel = `${row.isTicked ? "Undo" : "Edit"} ${row.text}`;
  };
  row.show();
  return row;
}

async function tick(list, row, isTicked) {
  function mark(to) {
    Object.assign(row, { isTicked: to, changedAt: Date.now() }).show();
    show();
  }
  mark(isTicked);
  await changing(() => call(isTicked ? "remove_from_list" : "add_to_list", { devices: [list.id], items: [row.text] }).catch((error) => {
    mark(!isTicked);
    report(error);
  }));
}

function edit(list, row) {
  const name = h("input", { name: "to", value: row.text, required: true, maxlength: 200, autocomplete: "off", dir: "auto" });
  function remove() {
    movedAt = Date.now();
    tick(list, row, true);
  }
  ask("Edit item", [field("Item", name), removeButton("Remove from the list", remove)], "Save", ({ to }) => changing(async () => {
    if (to.trim() === row.text) return;
    await change(`lists/${encodeURIComponent(list.id)}/rename`, { item: row.text, to });
    Object.assign(row, { text: to.trim() }).show();
  }));
}

async function add(event) {
  event.preventDefault();
  const [list, text] = [current(), words.value.trim()];
  words.focus();
  if (!text) return;
  words.value = "";
  await changing(() => call("add_to_list", { devices: [list.id], items: [text] }).catch((error) => {
    words.value ||= text;
    report(error);
  }));
  rowsOf(current()).find((row) => row.text === text)?.element.scrollIntoView({ block: "nearest" });
}

function newList() {
  const name = h("input", { name: "name", required: true, maxlength: 60, autocomplete: "off", placeholder: "Camping", dir: "auto" });
  ask("New list", field("Name", name), "Make the list", async (values) => {
    const known = lists.map(({ id }) => id);
    await changing(() => change("lists", values));
    // A loading that began meanwhile may not have been shown yet. The list is made even if this one fails.
    const latest = await request("GET", "lists").catch(() => ({ lists }));
    choose(latest.lists.find(({ id }) => !known.includes(id))?.id ?? chosen);
  });
}

function choose(id) {
  localStorage.setItem("list", (chosen = id));
  show();
}

function clearTicked() {
  rowsByList.set(current().id, rowsOf(current()).filter((row) => !row.isTicked));
  movedAt = Date.now();
  $("lists").querySelector("h1").focus({ preventScroll: true });
  show();
}

/** Rows keep their places, and new items go to the end. A ticked row that is on the list again is unticked. */
function merge(list) {
  const unmatched = [...list.items];
  const before = rowsOf(list);
  const kept = new Set(before.filter((row) => row.isTicked));
  for (const row of [...before.filter((row) => !row.isTicked), ...kept]) {
    const at = unmatched.findIndex((text) => text.toLowerCase() === row.text.toLowerCase());
    if (at < 0) continue;
    const [text] = unmatched.splice(at, 1);
    if (row.isTicked || row.text !== text) Object.assign(row, { text, isTicked: false }).show();
    kept.add(row);
  }
  if (kept.size < before.length && list === current()) movedAt = Date.now();
  rowsByList.set(list.id, [...before.filter((row) => kept.has(row)), ...unmatched.map((text) => newRow(list, text))]);
}

function showTabs() {
  const wanted = lists.map((list) => [list.id, list.name, rowsOf(list).filter((row) => !row.isTicked).length, list === current()]);
  if (shownTabs === (shownTabs = JSON.stringify(wanted))) return;
  refill(tabs, wanted.map(([id, name, count, isOpen]) =>
    h("button", { "data-key": id, "aria-pressed": isOpen, onclick: () => choose(id) }, name, h("span.tag", null, String(count)))));
}

function show() {
  const list = current();
  const rows = list ? rowsOf(list) : [];
  showTabs();
  const elements = new Set(rows.map((row) => row.element));
  for (const element of [...items.children]) {
    if (elements.has(element)) continue;
    if (element.contains(document.activeElement)) $("lists").querySelector("h1").focus({ preventScroll: true });
    element.remove();
  }
  items.append(...[...elements].filter((element) => !element.parentNode));
  items.ariaLabel = list?.name;
  for (const button of items.querySelectorAll("button")) button.disabled = isFixed(list);
  note.hidden = !(list && isFixed(list));
  note.textContent = list?.offline ? "This list cannot be reached just now, so it may be out of date." : "The assistant is not allowed to change this list.";
  empty.hidden = rows.length > 0 || !note.hidden;
  empty.textContent = list ? `Nothing is on this list. Type an item below, or say “add … to the ${list.name.toLowerCase()}”.` : "There are no lists yet. Choose New list, or say “make a camping list”.";
  clear.hidden = !rows.some((row) => row.isTicked);
  drop.hidden = !list?.own_name;
  adder.hidden = !list || list.denied;
}

export async function load() {
  const number = ++version;
  if (underWay) return;
  const answer = await request("GET", "lists").catch((error) => error.status && complain(error));
  if (!answer || number !== version || underWay) return;
  lists = answer.lists;
  for (const id of rowsByList.keys()) if (!lists.some((list) => list.id === id)) rowsByList.delete(id);
  lists.forEach(merge);
  show();
}
