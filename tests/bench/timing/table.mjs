// Prints results as Markdown tables.

export const quantile = (samples, share) =>
  samples.toSorted((a, b) => a - b)[Math.floor(share * (samples.length - 1))];
export const rounded = (value) =>
  value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });
export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

/** In milliseconds. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The command line's argument picks the rows whose name has it. */
export const isPicked = ({ name }) => name.includes(process.argv[2] ?? '');

export function printHead(title, columns) {
  console.log(`\n${title}\n`);
  printRow(columns);
  printRow(columns.map(() => '---'));
}

/** Prints nothing if there are no rows. */
export function printTable(title, columns, rows) {
  if (rows.length > 0) printHead(title, columns);
  for (const row of rows) printRow(row);
}

const ratio = (value) => `**${value.toFixed(value < 10 ? 2 : 1)}x**`;

/** A figure of ours, and how many times greater each of the peers' is. */
export const against = (ours, peers, text = rounded(ours)) =>
  [text, ...peers.map((theirs) => ratio(theirs / ours))].join(' ');

/** `columns` has, for each route to show, the routes that it is compared with. */
export function printTimes(title, columns, rows) {
  const cell = (times, [name, peers]) =>
    against(
      times[name].median,
      peers.map((peer) => times[peer].median),
      `${rounded(times[name].median)} (${rounded(times[name].p99)})`,
    );
  const cells = ({ name, label = name, times }) => [
    label,
    ...Object.entries(columns).map((column) => cell(times, column)),
  ];
  printTable(title, ['Workload', ...Object.keys(columns)], rows.map(cells));
}
