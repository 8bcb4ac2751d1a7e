// Switches between the pages, keeps the open one fresh, and holds the keyboard's shortcuts.
import "./talk.js";
import * as devices from "./devices.js";
import * as documents from "./documents.js";
import { $, capitalised, toast } from "./dom.js";
import { connect, emit, link, on } from "./link.js";
import * as memory from "./memory.js";
import * as lists from "./lists.js";
import * as calendar from "./calendar.js";
import * as routines from "./routines.js";
import * as misses from "./misses.js";
import * as settings from "./settings.js";
import * as setup from "./setup.js";
import * as timers from "./timers.js";
import "./ringing.js";

// Each page, and how many seconds pass between loadings. Device states do not wait for one: they come by the socket.
const PAGES = {
  talk: [], devices: [devices, 15], timers: [timers, 1], documents: [documents, 2], memory: [memory],
  lists: [lists, 3], calendar: [calendar, 30], routines: [routines, 10], misses: [misses, 5], settings: [settings], setup: [setup],
};
let page;
let seconds = 0;
let loadings = 0; // under way

async function refresh() {
  const [module] = PAGES[page];
  if (!module || !link.room || document.hidden) return;
  loadings++;
  await module.load().finally(() => loadings--);
}

function showPage() {
  page = Object.keys(PAGES).find((name) => location.hash === `#${name}`) ?? "talk";
  for (const name of Object.keys(PAGES)) {
    $(name).hidden = name !== page;
    for (const tab of document.querySelectorAll(`nav a[href="#${name}"]`)) tab.ariaCurrent = name === page ? "page" : null;
  }
  for (const dialog of document.querySelectorAll("dialog[open]:not(#confirm)")) dialog.close(); // after Back
  $("more").classList.toggle("current", Boolean($("more-pages").querySelector("[aria-current]")));
  if (!document.activeElement.checkVisibility()) $(page).focus();
  emit("page");
  refresh();
}

// Each page is a named region that can take the focus.
for (const name of Object.keys(PAGES)) Object.assign($(name), { tabIndex: -1, ariaLabel: capitalised(name) });
$("more-pages").addEventListener("click", ({ target }) => target.closest("a") && $("more-pages").togglePopover(false));

function showTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
}

$("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if (localStorage.getItem("theme")) localStorage.removeItem("theme");
  else localStorage.setItem("theme", system === "dark" ? "light" : "dark");
  showTheme();
};

onkeydown = (event) => {
  if (document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && !$("stop").hidden) $("stop").click();
  else if (event.altKey && event.code === "KeyM") $("microphone").click();
  else if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    location.hash = "talk";
    showPage();
    $("words").focus();
  } else return;
  event.preventDefault();
};

on("hello", ({ name, demo }) => {
  document.title = $("name").textContent = name || "voiceagent";
  $("demo").hidden = !demo;
  refresh();
});
on("turn", () => page === "devices" || refresh());
on("error", ({ error }) => toast(error, true));
onhashchange = showPage;
document.onvisibilitychange = refresh;
// A loading drops the answer to the one before it, so a slow assistant must be given time.
setInterval(() => ++seconds % PAGES[page][1] === 0 && !loadings && refresh(), 1000);
showTheme();
showPage();
connect();
