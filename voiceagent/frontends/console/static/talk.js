// The conversations: this browser's own, and those of the microphones in the home.
import { setQuestion } from "./confirm.js";
import { $, h, icon, iconButton, inWords, refill, toast } from "./dom.js";
import { showMood, showState } from "./face.js";
import { act, complain, link, moveTo, on, request, unanswered } from "./link.js";
import { sound, toggleMicrophone, toggleSpeaker } from "./sound.js";
import { fileName, isMiss, renderTurn, showStanding } from "./turn.js";
import { showWaiting } from "./waiting.js";

const KEPT_LINES = 100;
const EXAMPLES = ["What can you do?", "Which lights are on?", "Set a timer for five minutes"];
const STATES = {
  offline: "Not connected",
  idle: "Ready",
  waiting: "Waiting",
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
let wantsIdeas = false; // after a miss, or when asked for
const ideas = h("div.ideas", null, h("p.muted", null, "Things that you can say:"), $("examples"));
const ideasButton = h("button.round.quiet", { type: "button", "aria-label": "Show examples", title: "Examples" }, icon("question"));
$("scroller").append(ideas);
$("speaker").after(ideasButton);

const isOwn = (room) => room.id === about.room;
const isInView = (room) => room === current && !$("talk").hidden;
const nameOf = (room) => [room.area, isOwn(room) ? "This browser" : room.id === "api" ? "API" : "Microphone"].filter(Boolean).join(" · ");

function addRoom(snapshot) {
  const room = { ...snapshot, log: h("div"), turns: new Map(), ...QUIET };
  rooms.set(room.id, room);
  snapshot.turns.forEach((turn) => addTurn(room, turn));
  setStanding(room, snapshot);
  setQuestion(room.id, room.question, nameOf(room));
}

function addLine(room, element) {
  room.log.append(element);
  if (room.log.children.length <= KEPT_LINES) return;
  room.turns.delete(room.log.firstChild.dataset.id);
  room.log.firstChild.remove();
}

function addTurn(room, turn) {
  room.turns.set(turn.id, turn);
  addLine(room, renderTurn(turn, room.id, about.budgets_ms));
}

function setStanding(room, { attended, undoable, editable, superseded }) {
  Object.assign(room, { attended, undoable, editable, superseded });
  for (const element of room.log.querySelectorAll(".turn")) showStanding(element, room);
}

const addNote = (room, text) => addLine(room, h("p.muted.note", null, text));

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
  const isWaiting = showWaiting(current.id);
  if (state === "idle" && isWaiting) state = "waiting";
  const [heard, said, over] = $("live").children;
  Object.assign(heard, { textContent: current.heard, hidden: !current.heard }).classList.toggle("partial", !current.isFinal && !current.said);
  Object.assign(over, { textContent: current.over, hidden: !current.over });
  Object.assign(said, { textContent: current.said, hidden: !current.said });
  $("live").hidden = !(current.heard || current.said);
  $("welcome").hidden = current.turns.size > 0 || isWaiting || !$("live").hidden;
  ideasButton.hidden = !$("examples").hasChildNodes() || !$("welcome").hidden;
  ideas.hidden = !$("examples").hasChildNodes() || ($("welcome").hidden && !wantsIdeas);
  ideas.firstChild.hidden = !$("welcome").hidden;
  ideasButton.ariaExpanded = !ideas.hidden;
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
    showLive(scrollHeight - scrollTop - clientHeight < 160 || Boolean(message.turn?.request));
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
follow("turn", (room, { turn, question, ...standing }) => {
  Object.assign(room, QUIET, { heard: room.over });
  addTurn(room, turn);
  setStanding(room, standing);
  if (room === current) wantsIdeas = isMiss(turn);
  setQuestion(room.id, question, nameOf(room));
  if (room === current) showMood(turn.mood);
  if (isOwn(room) && !isInView(room) && turn.mood === "curious" && turn.reply && !question) toast(turn.reply);
});
follow("dropped", (room) => room.said || Object.assign(room, QUIET));
follow("attended", (room, { attended }) => (room.attended = attended));
follow("standing", (room, standing) => {
  const [was, is] = [room, standing].map(({ attended }) => attended.find(({ kind }) => kind === "it"));
  if (was && !is && !room.heard) addNote(room, `Some time has passed, so “it” no longer means ${was.title}.`);
  setStanding(room, standing);
});
follow("withdrawn", (room, { turn }) => {
  if (!room.turns.has(turn.id)) return;
  room.turns.set(turn.id, turn);
  room.log.querySelector(`[data-id="${turn.id}"]`).replaceWith(renderTurn(turn, room.id, about.budgets_ms));
  setStanding(room, room);
});
follow("lapsed", (room, { text }) => {
  if (link.room && (room.said || room.state === "thinking")) return; // an answer came at the last moment
  addLine(room, h("p.notice", null, icon("alert"), text));
  if (!link.room || !isInView(room)) toast(text, true);
});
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
  const before = rooms.get(about?.room);
  about = hello;
  rooms.clear();
  hello.rooms.forEach(addRoom);
  const own = rooms.get(hello.room);
  if (before?.turns.size && !hello.resumed) addNote(own, "The assistant restarted, or was out of reach for long, so this is a new conversation.");
  if (before && own.area && before.area !== own.area) addNote(own, `This tab has moved to: ${own.area}.`);
  const examples = hello.language === "en" ? EXAMPLES : [];
  $("examples").replaceChildren(...examples.map((text) => h("button", { onclick: () => say(text) }, text)));
  showRooms();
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
on("unanswered", () => current && showLive([...unanswered.values()].some(({ path }) => path === "say")));
on("refused", ({ path, body }) => path === "say" && ($("words").value ||= body.text));
on("sound-changed", () => {
  $("microphone").ariaPressed = sound.listens;
  $("speaker").ariaPressed = sound.speaks;
  $("speaker").replaceChildren(icon(sound.speaks ? "speaker" : "silent"));
  if (sound.listens) current = rooms.get(about?.room);
  if (about) showRooms();
});
on("page", () => current && showLive(true));

const say = (text, options) => act("say", { text }, link.room && current.id, options);

ideasButton.onclick = () => {
  wantsIdeas = !wantsIdeas;
  showLive(true);
};
$("room").onchange = ({ target: { value } }) => {
  current = rooms.get(value) ?? rooms.get(about.room);
  showRooms();
  if (!rooms.has(value)) moveTo(value.slice("area:".length));
};
$("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = $("words").value.trim();
  if (!text) return;
  if (link.room) $("words").value = "";
  say(text, { typed: true });
};
$("stop").onclick = () => request("POST", `rooms/${current.id}/stop`).catch(complain);
$("speaker").onclick = toggleSpeaker;
$("microphone").onclick = () => toggleMicrophone().catch(complain);
