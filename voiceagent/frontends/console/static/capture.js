// Runs on the audio thread, and posts the microphone's sound as 16-bit blocks of about 20 ms.
registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Int16Array(Math.ceil(sampleRate / 50 / 128) * 128);
  filled = 0;

  process([[samples]]) {
    for (const sample of samples ?? []) {
      this.block[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block.buffer);
        this.filled = 0;
      }
    }
    return true;
  }
});
