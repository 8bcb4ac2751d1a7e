// The dialog for a pending question, in whichever room. A spoken answer closes it too.
import { $ } from "./dom.js";
import { act, on } from "./link.js";

const LASTS_S = 30;
const SETTLE_MS = 500; // so that a tap meant for something else cannot approve
const questions = new Map(); // by room
const dialog = $("confirm");
let shown;
let expiry;

export function setQuestion(room, question, where) {
  if (question) questions.set(room, { ...question, room, where, ends: Date.now() + question.left_s * 1000 });
  else questions.delete(room);
  showNext();
}

function showNext() {
  const next = [...questions.values()].find(({ ends }) => ends > Date.now());
  if (next === shown) return;
  clearTimeout(expiry);
  dialog.close();
  $("pin").value = "";
  shown = next;
  if (!next) return;
  const leftMs = next.ends - Date.now();
  $("confirm-where").textContent = next.where;
  $("confirm-text").textContent = next.text;
  Object.assign($("pin"), { hidden: !next.pin, required: next.pin });
  $("approve").disabled = true;
  setTimeout(() => shown === next && ($("approve").disabled = false), SETTLE_MS);
  dialog.showModal();
  $("confirm-text").focus(); // not a control, which would catch what was being typed
  $("confirm-time").animate({ transform: [`scaleX(${leftMs / 1000 / LASTS_S})`, "scaleX(0)"] }, { duration: leftMs, fill: "forwards" });
  expiry = setTimeout(() => setQuestion(next.room, null), leftMs);
}

function answer(event, approve) {
  event.preventDefault();
  const { room, turn, pin } = shown;
  act(`turns/${turn}/confirm`, { approve, pin: pin && approve ? $("pin").value : null }, room);
  setQuestion(room, null);
}

dialog.onsubmit = (event) => answer(event, true);
$("deny").onclick = dialog.oncancel = (event) => answer(event, false);
for (const type of ["offline", "hello"]) {
  on(type, () => {
    questions.clear();
    showNext();
  });
}
