// What a process holds and has used, from Linux's /proc.

import { readdirSync, readFileSync } from 'node:fs';

const MS_PER_CLOCK_TICK = 10;

export function usageOf(pid) {
  const read = (name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const [status, stat] = [read('status'), read('stat').split(') ').at(-1).split(' ')];
  const field = (name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(status)[1]);
  return {
    cpuMs: MS_PER_CLOCK_TICK * (Number(stat[11]) + Number(stat[12])),
    megabytes: (1024 * field('VmRSS')) / 1e6,
    peakMegabytes: (1024 * field('VmHWM')) / 1e6,
    mappings: read('maps').split('\n').length - 1,
    threads: field('Threads'),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
  };
}
