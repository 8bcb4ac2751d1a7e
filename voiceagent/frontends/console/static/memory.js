// The memory page. A link is a person, place or thing; choosing one shows all that shares it.
import { $, ask, h, icon, iconButton, inWords, refill } from "./dom.js";
import { loader, request } from "./link.js";

const KINDS = { fact: "Facts", episode: "Things said", routine: "Routines", "": "All" };
const filter = { kind: "fact", search: "", link: "" };
const dated = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

function narrow(change) {
  Object.assign(filter, change);
  refill($("memory-filters"), [
    ...Object.entries(KINDS).map(([kind, label]) => h("button", { "aria-pressed": kind === filter.kind, onclick: () => narrow({ kind }) }, label)),
    filter.link && h("button.primary", { onclick: () => narrow({ link: "" }) }, `Linked to “${filter.link}”`, icon("close")),
  ]);
  if (change) load();
}

function row({ id, kind, text, time, told, until, archived, links, sources }) {
  const path = `memories/${encodeURIComponent(id)}`;
  const correct = () => ask("Correct this fact", h("textarea", { name: "text", rows: 3, required: true, "aria-label": "Fact" }, text), "Save",
    (body) => request("PUT", path, body).then(load));
  const fate = h("p.muted", null, "It is erased for good, with the words that it came from. Open conversations start afresh.");
  const erase = () => ask("Forget this?", [h("p", null, text), fate], "Forget", () => request("DELETE", path).then(load), { danger: true });
  const details = [kind === "episode" ? "Said" : inWords(kind), dated(time), kind === "fact" && !told && "Picked up", until && `Replaced ${dated(until)}`, archived && "Archived"];
  return h(until ? "li.outdated" : "li", null,
    h("span.badge", null, icon({ fact: "memory", routine: "scene" }[kind] ?? "talk")),
    h("div.grow", null,
      h("p.title", { dir: "auto" }, text),
      h("p.muted", null, details.filter(Boolean).join(" · ")),
      sources.map((source) => h("p.muted", null, `From “${source}”`)),
      links.length && h("div.links", null, links.map((link) => h("button", { title: "Show all that is linked to this", onclick: () => narrow({ link, kind: "" }) }, link)))),
    h("div.actions", null, kind === "fact" && iconButton("edit", `Correct ${text}`, correct), iconButton("delete", `Forget ${text}`, erase)));
}

export const load = loader(() => `memories?${new URLSearchParams(filter)}`, ({ memories, total, is_on }) => {
  refill($("memory-list"), memories.length ? memories.map(row) : [h("li.empty", null, filter.search ? "Nothing fits that search." : "Nothing here. To add a fact, say “remember that…”.")]);
  const notes = [total > memories.length && `The latest ${memories.length} of ${total}. Search to find others.`, !is_on && "Memory is off, so nothing new is kept."];
  $("memory-count").textContent = notes.filter(Boolean).join(" ");
});

$("memory-search").oninput = ({ target }) => narrow({ search: target.value.trim() });
narrow();
