// A policy as an AssemblyScript author would write it, for a default build.

const lengths: i32[] = [1];
let input = new ArrayBuffer(0);
let output = new ArrayBuffer(0);

export function alloc(len: i32): usize {
  input = new ArrayBuffer(len);
  return changetype<usize>(input);
}

export function think(_at: usize, len: i32): u64 {
  if (String.UTF8.decode(input) === '"fail"') throw new Error('no plan');
  lengths.push(len);
  trace('seen', 2, lengths.length, -1.05);
  console.log('café €😀');
  output = String.UTF8.encode(`[${lengths.length},${Date.now()},0,${Math.random()}]`);
  return ((<u64>changetype<usize>(output)) << 32) | output.byteLength;
}
