// Strings of 1,000 to 2,000 characters, with escapes. Half are ASCII, and the rest have Latin-1, Cyrillic, kanji or emoji.

import { t } from 'playerthree';

const PLAIN = [
  'The harvest was poor this year.',
  'Our fleet waits at the river mouth.',
  'Your envoy said "never", and left.\n',
  'We ask for grain and iron.',
];
const FOREIGN = [
  [],
  ['Grüße aus Köln, señor.'],
  [],
  ['Мы ждём вашего ответа.'],
  [],
  ['北の砦は落ちた。', 'So be it 🏰⚔️'],
];

function body(index, tick) {
  const sentences = [...PLAIN, ...FOREIGN[index % FOREIGN.length]];
  const parts = Array.from(
    { length: 35 + ((index * 7 + tick) % 30) },
    (_, at) => sentences[(at * 7 + (at >> 2) + index + tick) % sentences.length],
  );
  if ((index + tick) % 7 === 0)
    parts.splice(20, 0, `We offer an alliance for ${100 + index * tick} gold.`);
  return parts.join(' ');
}

export const letters = (count) => ({
  schema: t.obj({
    tick: t.int(0, 1e6),
    letters: t.list(t.obj({ id: t.id('l'), from: t.str(64), body: t.str(4000) }), count),
  }),
  intents: { reply: { letter: t.id('l'), text: t.str(200) } },
  observe: (tick) => ({
    tick,
    letters: Array.from({ length: count }, (_, index) => ({
      id: `l_${tick * count + index}`,
      from: `Duché de Savoie ${index}`,
      body: body(index, tick),
    })),
  }),
});
