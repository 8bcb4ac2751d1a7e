// The dialog for a pending question, in whichever room. A spoken answer closes it too.
import { $ } from "./dom.js";
import { act, emit, on } from "./link.js";
import { SETTLE_MS } from "./taps.js";

const LASTS_S = 30;
const questions = new Map(); // by room
const dialog = $("confirm");
let shown;

export function setQuestion(room, question, where) {
  clearTimeout(questions.get(room)?.expiry);
  if (question) {
    const leftMs = question.left_s * 1000;
    const expiry = setTimeout(() => lapse(room, `No answer came in ${LASTS_S} seconds, so this was not done`), leftMs);
    questions.set(room, { ...question, room, where, expiry, ends: Date.now() + leftMs });
  } else questions.delete(room);
  showNext();
}

function lapse(room, why) {
  const { text } = questions.get(room);
  setQuestion(room, null);
  emit("lapsed", { room, text: `${why}: “${text}” Ask again if you still want it.` });
}

function showNext() {
  const next = [...questions.values()].find(({ ends }) => ends > Date.now());
  if (next === shown) return;
  dialog.close();
  $("pin").value = "";
  shown = next;
  if (!next) return;
  const leftMs = next.ends - Date.now();
  $("confirm-where").textContent = next.where;
  $("confirm-text").textContent = next.text;
  Object.assign($("pin"), { hidden: !next.pin, required: next.pin });
  $("approve").disabled = true; // so that a tap meant for something else cannot approve
  setTimeout(() => shown === next && ($("approve").disabled = false), SETTLE_MS);
  dialog.showModal();
  $(next.pin ? "pin" : "confirm-text").focus(); // not a button, which would catch what was being typed
  $("confirm-time").animate({ transform: [`scaleX(${leftMs / 1000 / LASTS_S})`, "scaleX(0)"] }, { duration: leftMs, fill: "forwards" });
}

function answer(event, approve) {
  event.preventDefault();
  const { room, turn, pin } = shown;
  act(`turns/${turn}/confirm`, { approve, pin: pin && approve ? $("pin").value : null }, room);
  setQuestion(room, null);
}

dialog.onsubmit = (event) => answer(event, true);
$("deny").onclick = dialog.oncancel = (event) => answer(event, false);
on("offline", () => [...questions.keys()].forEach((room) => lapse(room, "The connection was lost before this was answered")));
on("hello", () => [...questions.keys()].forEach((room) => setQuestion(room, null)));
