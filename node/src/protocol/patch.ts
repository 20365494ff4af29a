// Applies a view's deltas. It imports nothing, so it runs in a browser too.

type Primitive = string | number | boolean | null;

export type Delta =
  /** A replacement. */
  | { s: unknown }
  /** Of an array of objects with distinct ids: the new order of ids, and deltas by id. */
  | { k: 1; i?: (string | number)[]; u?: Record<string, Delta> }
  /** Of an array: its length, `[index, primitive, …]`, and deltas by index. */
  | { n: number; x?: Primitive[]; p?: Record<string, Delta> }
  /** Of an object: primitives set, nested deltas, and deleted keys. */
  | { v?: Record<string, Primitive>; o?: Record<string, Delta>; d?: string[] };

/**
 * `prev` with `delta` applied. `prev` is not changed, and shares its unchanged parts with the
 * result.
 */
export function patch<T>(prev: T, delta: Delta | undefined): T {
  if (delta === undefined) return prev;
  if ('s' in delta) return delta.s as T;
  if ('k' in delta) {
    const items = new Map((prev as { id: unknown }[]).map((item) => [String(item.id), item]));
    const deltas = new Map(Object.entries(delta.u ?? {}));
    const ids = delta.i?.map(String) ?? [...items.keys()];
    return ids.map((id) => patch(items.get(id), deltas.get(id))) as T;
  }
  if ('n' in delta) {
    const { x: flat = [], p: deltas } = delta;
    const items = Array.from({ length: delta.n }, (_, index) =>
      patch((prev as unknown[])[index], deltas?.[index]),
    );
    for (let at = 0; at < flat.length; at += 2) items[flat[at] as number] = flat[at + 1];
    return items as T;
  }
  // A map, so that a key such as `__proto__` stays a key.
  const members = new Map([...Object.entries(prev as object), ...Object.entries(delta.v ?? {})]);
  for (const key of delta.d ?? []) members.delete(key);
  for (const [key, nested] of Object.entries(delta.o ?? {}))
    members.set(key, patch(members.get(key), nested));
  return Object.fromEntries(members) as T;
}
