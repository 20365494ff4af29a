function think(obs) {
  const replies = [];
  for (const letter of obs.letters) {
    const at = letter.body.indexOf('an alliance');
    if (at < 0) continue;
    const offer = letter.body.slice(at, letter.body.indexOf('.', at));
    replies.push({ kind: 'reply', letter: letter.id, text: `To ${letter.from}: we accept ${offer}.` });
  }
  return replies;
}
