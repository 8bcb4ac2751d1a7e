// The microphone and the speaker. The assistant is told how much has been played, and counts only that as said.
import { emit, on, send } from "./link.js";

const REPORT_EVERY_MS = 40;
const LEAD_S = 0.02;
let output; // { context, analyser }, while answers are spoken
let input; // { context, analyser, stream }, while the microphone is open
let playing = []; // { source, start, length }
let finishedS = 0;
let epoch = 0;
let reporter;
let isOpening = false;

export const sound = {
  get speaks() { return Boolean(output); },
  get listens() { return Boolean(input); },
};

function openContext() {
  const context = new AudioContext({ latencyHint: "interactive" });
  return { context, analyser: new AnalyserNode(context, { fftSize: 1024 }) };
}

function announce() {
  send({
    type: "audio",
    speaker: sound.speaks,
    microphone_rate: input?.context.sampleRate ?? null,
    echo_cancelled: Boolean(input?.stream.getAudioTracks()[0].getSettings().echoCancellation),
  });
  emit("sound-changed");
}

function openSpeaker() {
  if (output) return;
  output = openContext();
  output.analyser.connect(output.context.destination);
}

function closeMicrophone() {
  input?.stream.getTracks().forEach((track) => track.stop());
  input?.context.close();
  input = undefined;
}

export function toggleSpeaker() {
  if (output) {
    closeMicrophone();
    dropSound();
    output.context.close();
    output = undefined;
  } else openSpeaker();
  announce();
}

export async function toggleMicrophone() {
  if (isOpening) return;
  if (input) {
    closeMicrophone();
    return announce();
  }
  if (!navigator.mediaDevices) throw new Error("A browser gives its microphone only over HTTPS. To turn that on, open Settings, then Phone.");
  openSpeaker(); // both within the click, or a phone keeps them silent
  const opened = openContext();
  isOpening = true;
  try {
    await opened.context.audioWorklet.addModule("capture.js");
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: false, autoGainControl: true };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    const capture = new AudioWorkletNode(opened.context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    capture.port.onmessage = ({ data }) => input?.stream === stream && send(data);
    const source = opened.context.createMediaStreamSource(stream);
    source.connect(opened.analyser).connect(capture).connect(opened.context.destination);
    stream.getAudioTracks()[0].onended = () => input?.stream === stream && toggleMicrophone();
    input = { ...opened, stream, source };
  } catch (error) {
    opened.context.close();
    throw new Error(`The microphone could not be opened (${error.message}). Check this site's permissions.`);
  } finally {
    isOpening = false;
    announce();
  }
}

/** How loud the "speaker" or the "microphone" is now, from 0 to 1. */
export function level(which) {
  const analyser = (which === "speaker" ? output : input)?.analyser;
  if (analyser?.context.state !== "running") return 0;
  const samples = new Float32Array(analyser.fftSize);
  analyser.getFloatTimeDomainData(samples);
  return Math.min(1, 6 * Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length));
}

function report() {
  const now = output.context.currentTime;
  while (playing.length && playing[0].start + playing[0].length <= now) finishedS += playing.shift().length;
  send({ type: "played", epoch, seconds: finishedS + Math.max(0, now - (playing[0]?.start ?? now)) });
  if (!playing.length) reporter = clearInterval(reporter);
}

function dropSound() {
  playing.forEach(({ source }) => source.stop());
  [playing, finishedS, reporter] = [[], 0, clearInterval(reporter)];
}

on("sound", (frame) => {
  if (!output) return;
  const pcm = new Int16Array(frame, 4);
  const buffer = new AudioBuffer({ length: pcm.length, sampleRate: new DataView(frame).getUint32(0, true) });
  const samples = buffer.getChannelData(0);
  for (let at = 0; at < pcm.length; at++) samples[at] = pcm[at] / 32768;
  const source = new AudioBufferSourceNode(output.context, { buffer });
  const last = playing.at(-1);
  const start = Math.max(output.context.currentTime + LEAD_S, last ? last.start + last.length : 0);
  source.connect(output.analyser);
  source.start(start);
  playing.push({ source, start, length: buffer.duration });
  reporter ??= setInterval(report, REPORT_EVERY_MS);
});

on("playback", (message) => {
  epoch = message.epoch;
  if (message.action === "clear") dropSound();
  output?.context[message.action === "pause" ? "suspend" : "resume"]();
});

on("hello", () => {
  dropSound();
  epoch = 0;
  output?.context.resume();
  if (output) announce();
});

on("offline", dropSound);
