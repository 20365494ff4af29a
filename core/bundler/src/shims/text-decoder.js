globalThis.TextDecoder = class TextDecoder {
  encoding = 'utf-8';
  // The start of a character that the last piece of a stream ended in, with one character for each byte.
  #pending = '';
  #hasStarted = false;

  constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label)) throw new RangeError('TextDecoder knows only utf-8');
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(input = new ArrayBuffer(0), { stream = false } = {}) {
    const array = new Uint8Array(input.buffer ?? input, input.byteOffset, input.byteLength);
    let bytes = this.#pending;
    this.#pending = '';
    for (let start = 0; start < array.length; start += 4096)
      bytes += String.fromCharCode(...array.subarray(start, start + 4096));
    // It matches as much of one character as is valid, or else one byte that starts none.
    const character =
      /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]?|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{0,2}|[\x80-\xff]/g;
    let text = bytes.replace(character, (found, at) => {
      const lead = found.charCodeAt(0);
      const length = lead < 0xc2 || lead > 0xf4 ? 0 : 2 + (lead >= 0xe0) + (lead >= 0xf0);
      if (found.length === length) return decodeURIComponent(escape(found));
      if (stream && length > 0 && at + found.length === bytes.length) {
        this.#pending = found;
        return '';
      }
      if (this.fatal) throw new TypeError('the data is not valid utf-8');
      return '\ufffd';
    });
    const isAtStart = !this.#hasStarted;
    this.#hasStarted = stream && (this.#hasStarted || text !== '');
    if (isAtStart && !this.ignoreBOM && text[0] === '\ufeff') text = text.slice(1);
    return text;
  }
};
