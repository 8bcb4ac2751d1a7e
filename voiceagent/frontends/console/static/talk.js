// The conversations: this browser's own, and those of the microphones in the home.
import { setQuestion } from "./confirm.js";
import { $, h, icon, iconButton, inWords, refill, toast } from "./dom.js";
import { showMood, showState } from "./face.js";
import { act, complain, connect, link, on, request } from "./link.js";
import { sound, toggleMicrophone, toggleSpeaker } from "./sound.js";
import { fileName, renderTurn, supersede } from "./turn.js";

const KEPT_LINES = 100;
const EXAMPLES = ["What can you do?", "Which lights are on?", "Set a timer for five minutes"];
const STATES = {
  offline: "Not connected",
  idle: "Ready",
  asleep: "Waiting for the wake word",
  muted: "Muted",
  listening: "Listening",
  hearing: "Hearing you",
  thinking: "Thinking",
  speaking: "Speaking",
};
const KINDS = { it: "“It” means", result: "Result", passage: "Passage", memory: "Memory" };
const QUIET = { heard: "", said: "", over: "" }; // the turn in progress, and words spoken over its reply
const rooms = new Map();
let about; // the latest "hello"
let current; // the room on the screen

const isOwn = (room) => room.id === about.room;
const isInView = (room) => room === current && !$("talk").hidden;
const nameOf = (room) => [room.area, isOwn(room) ? "This browser" : room.id === "api" ? "API" : "Microphone"].filter(Boolean).join(" · ");

function addRoom(snapshot) {
  const room = { ...snapshot, log: h("div"), turns: new Map(), ...QUIET };
  rooms.set(room.id, room);
  snapshot.turns.forEach((turn) => addTurn(room, turn));
  setQuestion(room.id, room.question, nameOf(room));
}

function addLine(room, element) {
  room.log.append(element);
  if (room.log.children.length <= KEPT_LINES) return;
  room.turns.delete(room.log.firstChild.dataset.id);
  room.log.firstChild.remove();
}

function addTurn(room, turn) {
  let isPast = false;
  for (const element of room.log.querySelectorAll(".turn")) {
    isPast ||= element.dataset.id === turn.instead_of;
    if (isPast) supersede(element, room.turns.get(element.dataset.id));
  }
  if (Object.keys(turn.changes).length) room.log.querySelector(".undo")?.remove();
  room.turns.set(turn.id, turn);
  addLine(room, renderTurn(turn, room.id, about.budgets_ms));
}

function showRooms() {
  current = rooms.get(current?.id) ?? rooms.get(about.room);
  const own = rooms.get(about.room);
  const places = about.areas.filter((area) => area !== own.area).map((area) => h("option", { value: `area:${area}` }, area));
  $("room").replaceChildren(
    ...[...rooms.values()].map((room) => h("option", { value: room.id, selected: room === current }, nameOf(room))),
    h("optgroup", { label: "Move this browser to" }, places));
  if ($("turns").firstChild !== current.log) $("turns").replaceChildren(current.log);
  showAttended();
  showLive(true);
}

function showLive(toTheEnd) {
  let state = link.room ? current.state : "offline";
  if (state === "listening" && isOwn(current) && !sound.listens) state = "idle";
  if (state === "idle" && current.heard) state = "thinking";
  const [heard, said, over] = $("live").children;
  Object.assign(heard, { textContent: current.heard, hidden: !current.heard }).classList.toggle("partial", !current.isFinal && !current.said);
  Object.assign(over, { textContent: current.over, hidden: !current.over });
  Object.assign(said, { textContent: current.said, hidden: !current.said });
  $("live").hidden = !(current.heard || current.said);
  $("welcome").hidden = current.log.hasChildNodes() || !$("live").hidden;
  $("stop").hidden = state !== "thinking" && state !== "speaking";
  if ($("state").textContent !== STATES[state]) $("state").textContent = STATES[state];
  showState(state, isOwn(current));
  if (toTheEnd) $("scroller").scrollTop = $("scroller").scrollHeight;
}

function showAttended() {
  const room = current.id;
  refill($("attended"), current.attended.map(({ id, kind, title, text }) => {
    const name = kind === "passage" ? fileName(title) : kind === "result" ? inWords(title) : title;
    const dismiss = () => request("DELETE", `rooms/${room}/attended/${id}`).catch(complain);
    return h("li", null,
      h("div", null, h("p.kind", null, KINDS[kind]), name && h("p", null, name), text && h("p.muted", null, text)),
      iconButton("close", `Dismiss ${name || text}`, dismiss));
  }));
}

/** Applies an event to its room, and keeps the newest words in view unless the user has scrolled back. */
function follow(type, apply) {
  on(type, (message) => {
    const room = rooms.get(message.room);
    if (!room) return;
    const { scrollHeight, scrollTop, clientHeight } = $("scroller");
    apply(room, message);
    if (room !== current) return;
    if (message.attended) showAttended();
    showLive(scrollHeight - scrollTop - clientHeight < 160 || Boolean(message.turn?.instead_of));
  });
}

follow("state", (room, { state }) => {
  room.state = state;
  if (state === "speaking") room.over = "";
  else if (state !== "hearing" && state !== "thinking" && !room.said) room.heard = ""; // it came to nothing
});
follow("heard", (room, { text, final }) => Object.assign(room, { [room.said ? "over" : "heard"]: text, isFinal: final }));
follow("said", (room, { text, mood }) => {
  room.said += text;
  if (room === current) showMood(mood);
  if (isOwn(room) && !isInView(room) && mood !== "curious") toast(room.said);
});
follow("turn", (room, { turn, question, attended }) => {
  Object.assign(room, QUIET, { heard: room.over, attended });
  addTurn(room, turn);
  setQuestion(room.id, question, nameOf(room));
  if (room === current) showMood(turn.mood);
  if (isOwn(room) && !isInView(room) && turn.mood === "curious" && turn.reply && !question) toast(turn.reply);
});
follow("dropped", (room) => room.said || Object.assign(room, QUIET));
follow("attended", (room, { attended }) => (room.attended = attended));
follow("cleared", (room) => {
  room.log.replaceChildren();
  room.turns.clear();
  room.attended = [];
  setQuestion(room.id, null);
  if (room === current) showAttended();
});
follow("announcement", (room, { text }) => {
  addLine(room, h("p.notice", null, icon("bell"), text));
  if (!isInView(room)) toast(text);
});

on("hello", (hello) => {
  about = hello;
  rooms.clear();
  hello.rooms.forEach(addRoom);
  showRooms();
  const examples = hello.language === "en" ? EXAMPLES : [];
  $("examples").replaceChildren(...examples.map((text) => h("button", { onclick: () => act("say", { text }, current.id) }, text)));
});
on("opened", (snapshot) => {
  addRoom(snapshot);
  showRooms();
});
on("closed", ({ room }) => {
  if (room === about.room) return;
  rooms.delete(room);
  setQuestion(room, null);
  showRooms();
});
on("offline", () => current && showLive());
on("sound-changed", () => {
  $("microphone").ariaPressed = sound.listens;
  $("speaker").ariaPressed = sound.speaks;
  $("speaker").replaceChildren(icon(sound.speaks ? "speaker" : "silent"));
  if (sound.listens) current = rooms.get(about?.room);
  if (about) showRooms();
});
on("page", () => current && showLive(true));

$("room").onchange = ({ target: { value } }) => {
  current = rooms.get(value) ?? rooms.get(about.room);
  showRooms();
  if (rooms.has(value)) return;
  localStorage.setItem("area", value.slice("area:".length));
  connect();
};
$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const text = $("words").value.trim();
  if (!text) return;
  $("words").value = "";
  $("scroller").scrollTop = $("scroller").scrollHeight;
  if (!(await act("say", { text }, link.room && current.id))) $("words").value ||= text;
};
$("stop").onclick = () => act("stop", {}, current.id);
$("speaker").onclick = toggleSpeaker;
$("microphone").onclick = () => toggleMicrophone().catch(complain);
