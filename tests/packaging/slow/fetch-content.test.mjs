// CMake's FetchContent from a git URL, which builds the library with cargo.

import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertPlays, buildWithCMake, newGame, newRepository, run } from '../c-project.mjs';

const game = newGame(`include(FetchContent)
FetchContent_Declare(playerthree GIT_REPOSITORY "${newRepository()}" GIT_TAG main)
FetchContent_MakeAvailable(playerthree)`);

test('FetchContent builds the shared library, and adds no tests, installed files or build type', () => {
  assertPlays(game, buildWithCMake(game, []), 'shared');
  assert.match(run(game, ['ctest', '--test-dir', 'build', '--show-only']), /Total Tests: 0/);
  assert.doesNotMatch(
    run(game, ['cmake', '--install', 'build', '--prefix', 'installed']),
    /Installing/,
  );
  assert.match(run(game, ['cmake', '-N', '-L', 'build']), /^CMAKE_BUILD_TYPE:STRING=$/m);
});

test('PLAYERTHREE_STATIC gives the static library, with only p3_* global', () => {
  assertPlays(game, buildWithCMake(game, ['-DPLAYERTHREE_STATIC=ON']), 'static');
  const symbols = run(game, [
    'nm',
    '--extern-only',
    '--defined-only',
    'build/_deps/playerthree-build/lib/libplayerthree.a',
  ]);
  assert.deepEqual(
    symbols.match(/(?<=^[\da-f]+ \w ).*/gm).filter((name) => !name.startsWith('p3_')),
    [],
  );
});

test('a build with nothing to do does not link the game again', () => {
  const linkedAt = () => statSync(join(game, 'build/rush')).mtimeMs;
  const first = linkedAt();
  run(game, ['cmake', '--build', 'build']);
  assert.equal(linkedAt(), first);
});
