globalThis.TextEncoder = class TextEncoder {
  encoding = 'utf-8';

  encode(text = '') {
    // The engine's own functions do the work. `unescape` gives one character for each byte.
    const bytes = unescape(encodeURIComponent(`${text}`.toWellFormed()));
    const array = new Uint8Array(bytes.length);
    for (let index = 0; index < bytes.length; index++) array[index] = bytes.charCodeAt(index);
    return array;
  }

  encodeInto(text, target) {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    let read = 0;
    for (const byte of bytes.subarray(0, written))
      read += ((byte & 0xc0) !== 0x80) + (byte >= 0xf0);
    target.set(bytes.subarray(0, written));
    return { read, written };
  }
};
