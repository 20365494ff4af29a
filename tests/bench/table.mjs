// Prints results as Markdown tables.

export const quantile = (samples, share) => samples.toSorted((a, b) => a - b)[Math.floor(share * (samples.length - 1))];
export const rounded = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });
export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

/** The command line's argument picks the rows whose name has it. */
export const isPicked = ({ name }) => name.includes(process.argv[2] ?? '');

export function printHead(title, columns) {
  console.log(`\n${title}\n`);
  printRow(columns);
  printRow(columns.map(() => '---'));
}
