// The face. talk.css draws its states and moods; this moves the mouth, and only while there is sound to follow.
import { $ } from "./dom.js";
import { level } from "./sound.js";

const SMILES = { neutral: 5, pleased: 10, happy: 13, curious: 1, sorry: -6 };
const FRAME_MS = 45; // no faster, since the recogniser and the voice may share this processor
const MOOD_LASTS_MS = 6000;
const face = $("face");
let [smile, open, isOwn] = [SMILES.neutral, 0, true];
let frame;
let moodTimer;

function draw() {
  const now = performance.now();
  const { state, mood } = face.dataset;
  const isHearing = isOwn && state === "hearing";
  // Another room's sound does not come here, so its mouth just moves.
  const loudness = state !== "speaking" ? 0 : isOwn ? level("speaker") : Math.abs(Math.sin(now / 110) * Math.sin(now / 370));
  open += (loudness - open) * 0.7;
  smile += (SMILES[mood] - smile) * 0.4;
  const [half, y] = [11 - open * 2, 77 - smile / 4 - open * 2];
  const [upper, lower] = [y + smile * (1 - open) * 0.7 - open * 4, y + smile * 0.7 + open * 18];
  const [left, right] = [60 - half, 60 + half];
  const path = `M${left} ${y}C${left + 5} ${upper} ${right - 5} ${upper} ${right} ${y}C${right - 5} ${lower} ${left + 5} ${lower} ${left} ${y}Z`;
  face.querySelector(".mouth").setAttribute("d", path);
  face.style.setProperty("--level", isHearing ? level("microphone").toFixed(2) : 0);
  const isMoving = isHearing || state === "speaking" || open > 0.01 || Math.abs(SMILES[mood] - smile) > 0.1;
  frame = isMoving ? setTimeout(draw, FRAME_MS) : undefined;
}

export function showState(state, isThisBrowser) {
  face.dataset.state = state;
  isOwn = isThisBrowser;
  frame ??= setTimeout(draw, FRAME_MS);
}

export function showMood(mood) {
  face.dataset.mood = mood;
  frame ??= setTimeout(draw, FRAME_MS);
  clearTimeout(moodTimer);
  if (mood !== "neutral") moodTimer = setTimeout(() => showMood("neutral"), MOOD_LASTS_MS);
}

draw();
setInterval(() => {
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  const eyes = face.querySelector(".eyes").classList;
  eyes.add("blink");
  setTimeout(() => eyes.remove("blink"), 120);
}, 5200);
