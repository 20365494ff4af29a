globalThis.structuredClone = function structuredClone(root) {
  const copies = new Map();
  const hasOnlyIndices = (array) => {
    const keys = Object.keys(array);
    return keys.length === array.length && +(keys.at(-1) ?? -1) === array.length - 1;
  };
  const clone = (value) => {
    const type = typeof value;
    if (type === 'function' || type === 'symbol') {
      const error = new Error(`a ${type} could not be cloned`);
      error.name = 'DataCloneError';
      throw error;
    }
    if (type !== 'object' || value === null) return value;
    let copy = copies.get(value);
    if (copy) return copy;
    const isArray = Array.isArray(value);
    let isList = false;
    if (isArray || Object.getPrototypeOf(value) === Object.prototype) {
      // An array that has holes or named members is copied by its keys.
      isList = isArray && value.constructor === Array && hasOnlyIndices(value);
      if (isList) copy = value.slice();
      else copy = isArray ? Object.assign([], value, { length: value.length }) : { ...value };
    } else if (value instanceof Map) {
      copies.set(value, (copy = new Map()));
      for (const [key, member] of value) copy.set(clone(key), clone(member));
      return copy;
    } else if (value instanceof Set) {
      copies.set(value, (copy = new Set()));
      for (const member of value) copy.add(clone(member));
      return copy;
    } else {
      if (ArrayBuffer.isView(value)) {
        const length = value.length ?? value.byteLength;
        copy = new globalThis[value[Symbol.toStringTag]](
          clone(value.buffer),
          value.byteOffset,
          length,
        );
      } else if (value instanceof ArrayBuffer) copy = value.slice(0);
      else if (value instanceof Date) copy = new Date(value);
      else if (value instanceof RegExp) copy = new RegExp(value);
      else if ([Number, String, Boolean].includes(value.constructor))
        copy = Object(value.valueOf());
      else if (value instanceof Error) {
        copies.set(value, (copy = new (globalThis[value.name] ?? Error)(value.message)));
        if ('cause' in value) copy.cause = clone(value.cause);
      }
      if (copy) {
        copies.set(value, copy);
        return copy;
      }
      copy = { ...value };
    }
    copies.set(value, copy);
    // The copy already has every member, so only those that are not plain values are replaced.
    const keys = isList ? null : Object.keys(copy);
    for (let index = 0, count = (keys ?? copy).length; index < count; index++) {
      const key = isList ? index : keys[index];
      const kind = typeof copy[key];
      if (kind === 'object' || kind === 'function' || kind === 'symbol')
        copy[key] = clone(copy[key]);
    }
    return copy;
  };
  return clone(root);
};
