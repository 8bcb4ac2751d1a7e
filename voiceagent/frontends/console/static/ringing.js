// What rings in this browser, above whichever page is open.
import { isSounding, ring, silence } from "./bell.js";
import { $, h, icon, refill } from "./dom.js";
import { link, on, request } from "./link.js";
import { stopButtons, titleOf } from "./timers.js";

const REPORT_EVERY_MS = 2000;
const MARK = "⏰ ";
let shown = "[]";
let reportedAt = 0;

// It outlasts a socket and a tab, so a phone that comes back still has its timers.
function browser() {
  if (!localStorage.getItem("browser")) localStorage.setItem("browser", crypto.getRandomValues(new Uint32Array(4)).join(""));
  return localStorage.getItem("browser");
}

// If this fails, or says that there is no sound, the assistant rings in another room too.
const report = (sounding) => request("PUT", `rooms/${link.room}/bell`, { browser: browser(), sounding }).catch(() => {});

function show({ timers, needs_bell }) {
  const rings = timers.length > 0;
  if (rings && needs_bell) ring();
  else silence();
  const sounding = rings && (!needs_bell || isSounding());
  if (sounding && Date.now() - reportedAt > REPORT_EVERY_MS) {
    reportedAt = Date.now();
    report(true);
  }
  document.title = (rings ? MARK : "") + document.title.replace(MARK, "");
  if (JSON.stringify(timers) === shown) return;
  shown = JSON.stringify(timers);
  refill($("ringing"), timers.map((timer) =>
    h("div", null, icon("bell"),
      h("p.grow.title", { dir: "auto" }, `${titleOf(timer)}${timer.kind === "timer" ? ": time is up" : ""}`),
      h("div.actions", null, stopButtons(timer)))));
}

on("hello", () => report(false));
on("ringing", show);
on("hush", () => show({ timers: [] }));
