// The sound of a timer. It has a context of its own, since it rings with spoken answers off.
const NOTES_HZ = [880, 1108.7, 1318.5, 1760];
const NOTE_S = 0.18;
const ROUND_S = 3;
let context;
let source;

function chime() {
  const { sampleRate } = context;
  const buffer = new AudioBuffer({ length: ROUND_S * sampleRate, sampleRate });
  const samples = buffer.getChannelData(0);
  NOTES_HZ.forEach((pitch, index) => {
    const start = Math.round(index * NOTE_S * sampleRate);
    for (let at = 0; at < sampleRate; at++) {
      const age = at / sampleRate;
      samples[start + at] += 0.45 * Math.sin(2 * Math.PI * pitch * age) * Math.min(age / 0.005, 1) * Math.exp(-7 * age);
    }
  });
  return buffer;
}

export const isSounding = () => Boolean(source) && context.state === "running";

/** A loop, since a hidden tab's own timers are slowed down. It goes by the clock, so that tabs ring together. */
export function ring() {
  context ??= new AudioContext();
  context.resume();
  if (source) return;
  source = new AudioBufferSourceNode(context, { buffer: chime(), loop: true });
  source.connect(context.destination);
  source.start(0, (Date.now() / 1000) % ROUND_S);
}

export function silence() {
  if (!source) return;
  source.stop();
  source = undefined;
  context.suspend();
}

// A browser lets a page sound only once it has done so from a tap or a key.
let isAllowed = false;
async function allow() {
  if (isAllowed && !source) return;
  context ??= new AudioContext();
  await context.resume();
  isAllowed = true;
  if (!source) context.suspend();
}
for (const type of ["click", "keydown"]) addEventListener(type, allow, true);
