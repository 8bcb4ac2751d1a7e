export function load() {}

/** Opens the dialog in which these words are pointed at something that works. */
export function teach(text) {}
