// The command, from cargo's binary and through the addon.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { topicPage, version } from 'playerthree';
import { arenaManifest } from '../support/arena.mjs';
import { startPostgres } from '../support/postgres.mjs';
import { inRepo } from '../support/programs.mjs';
import { tempDir, wasmMover } from '../support/servers.mjs';

const ARENA = inRepo('tests/cases/arena.json');
const SMALL = inRepo('tests/cases/small.json');
const OBSERVATION = { tick: 3, team: 'red', x: 0, events: [], signals: { inbox: [], sent: [] } };
const COMMANDS = {
  cargo: [inRepo('target/release/playerthree')],
  npm: [process.execPath, inRepo('node/bin/playerthree.js')],
};

const cwd = tempDir();
const save = (name, content) => (writeFileSync(join(cwd, name), content), name);
save('seen.json', JSON.stringify(OBSERVATION));

for (const [source, [program, ...first]] of Object.entries(COMMANDS)) {
  describe(`from ${source}`, () => {
    function run(args, options = {}) {
      const { status, stdout, stderr } = spawnSync(program, [...first, ...args], {
        cwd,
        encoding: 'utf8',
        ...options,
      });
      return { status, stdout: stdout.replaceAll(/[\d.]+ ms/g, 'T ms'), stderr };
    }

    test('it keeps the usual conventions', () => {
      assert.deepEqual(run(['--version']), {
        status: 0,
        stdout: `playerthree ${version}\n`,
        stderr: '',
      });
      assert.match(run(['--help']).stdout, /check .*types .*try .*schema .*db .*Exit codes/s);
      for (const args of [
        [],
        ['chek'],
        ['check'],
        ['try', '-', '-'],
        ['check', 'absent.json'],
        ['try', 'a.js', 'seen.json', '-m', ARENA, '--role', 'king'],
      ]) {
        const { status, stdout, stderr } = run(args);
        assert.deepEqual([status, stdout, stderr === ''], [2, '', false], args.join(' '));
      }
      assert.match(JSON.parse(run(['check', '--json']).stdout).error, /required/);
      assert.match(
        JSON.parse(run(['check', 'absent.json', '--json']).stdout).error,
        /^absent\.json: No such file/,
      );
      assert.deepEqual(run(['check', '-'], { input: readFileSync(ARENA) }), {
        status: 0,
        stdout: 'arena: no faults\n',
        stderr: '',
      });
    });

    test('check gives each fault its line and column, however the file was saved', () => {
      const faulty = readFileSync(ARENA, 'utf8')
        .replace('"title": "Arena"', '"title": "Arène 🙂", "tick_rate": 1')
        .replace(
          '"params": {"x": {"t": "int", "min": 0,',
          '"params": {"x": {"t": "int", "min": 10,',
        )
        .replace('"max": 1000}}}', '"max": 1000, "doc": "", "nax": 1}}}')
        .replace('"values": ["hit", "found"]', '"values": []');
      const lines = faulty.split('\n');
      const at = (text) => {
        const line = lines.findIndex((candidate) => candidate.includes(text));
        return [line + 1, Array.from(lines[line].split(text)[0]).length + 1];
      };
      const places = [
        at('"tick_rate"'),
        at('"x": {"t": "int", "min": 10'),
        at('"nax"'),
        at('"values": []'),
      ];
      for (const text of [faulty, `\ufeff${faulty.replaceAll('\n', '\r\n')}`]) {
        const { status, stdout } = run(['check', save('faulty.json', text), '--json']);
        assert.deepEqual(
          [status, JSON.parse(stdout).faults.map(({ line, column }) => [line, column])],
          [1, places],
        );
      }
      assert.equal(
        run(['check', 'faulty.json']).stdout.split('\n')[1],
        `faulty.json:${places[1].join(':')}: intents.move.params.x: min 10 is above max 9`,
      );
      assert.equal(
        run(['check', '-'], { input: '{\n  "id": ,' }).stdout,
        '<stdin>:2:9: not valid JSON: expected value\n',
      );
      assert.equal(
        run(['check', '-'], { input: Buffer.from('{"title": "é"}', 'latin1') }).stdout,
        '<stdin>: not UTF-8 at byte 11\n',
      );
      const { status, stdout, stderr } = run(['types', 'faulty.json']);
      assert.deepEqual([status, stdout, stderr], [1, '', run(['check', 'faulty.json']).stdout]);
    });

    test('types prints what an agent gets as the topic', () => {
      assert.ok(
        topicPage(arenaManifest(), 'types').text.includes(run(['types', ARENA]).stdout.trimEnd()),
      );
    });

    test('try keeps one instance, and shows intents, logs and errors', () => {
      const counter = `let calls = 0;
        function think(obs) { log('call', ++calls, '\\x1b[2J'); if (calls === 3) null.x; return [{ kind: 'move', x: obs.tick * calls * calls }]; }`;
      const files = ['seen.json', 'seen.json', save('wrong.json', '{"tick": -1}'), 'seen.json'];
      const { status, stdout } = run([
        'try',
        '-m',
        ARENA,
        save('counter.js', `\ufeff${counter.replaceAll('\n', '\r\n')}`),
        ...files,
      ]);
      assert.equal(status, 1);
      const expected = [
        /^seen\.json: 1 intent in T ms of CPU time$/,
        /^ {2}\{"kind":"move","x":3\}$/,
        /^ {2}log: call 1 \\u\{1b\}\[2J$/,
        /^seen\.json: 1 intent/,
        /"x":12/,
        /^ {4}invalid: range at x: found 12; expected MoveIntent/,
        /log: call 2/,
        /^wrong\.json: invalid: range at tick: found -1; expected Observation/,
        /^seen\.json: threw: TypeError: .*counter\.js:2:/,
        /^ {4}at think \(counter\.js:2:/,
        /log: call 3/,
        /^$/,
      ];
      stdout.split('\n').forEach((line, index) => assert.match(line, expected[index]));
    });

    test('try runs wasm, match data and a role, and answers in JSON', () => {
      const mover = save('mover.bin', Buffer.from(wasmMover(4).code, 'base64'));
      const json = (...args) =>
        JSON.parse(run(['try', '--json', ...args], { input: '{"team": "blue"}' }).stdout);
      const { ok, calls } = json(mover, 'seen.json');
      assert.deepEqual(
        [ok, calls[0].intents, typeof calls[0].cpuMs],
        [true, [{ kind: 'move', x: 4 }], 'number'],
      );
      assert.deepEqual(json(mover, 'seen.json', '-m', ARENA, '--role', 'scout').calls[0].acks, [
        { ok: false, code: 'forbidden_role' },
      ]);
      const reader = save(
        'reader.js',
        'let team; const init = (data) => (team = data.team), think = () => [team];',
      );
      assert.deepEqual(
        [
          json(reader, 'seen.json', '--match-data', '-').calls[0].intents,
          json(reader, 'seen.json').error.code,
        ],
        [['blue'], 'threw'],
      );
    });

    test('a small turn-based manifest is checked, typed and tried', () => {
      assert.equal(run(['check', SMALL]).stdout, 'cards: no faults\n');
      assert.match(run(['types', SMALL]).stdout, /runs when the seat is to move/);
      const hand = save('hand.json', '{"hand": [3]}');
      const tried = (body) =>
        run(['try', '-m', SMALL, save('cards.js', `const think = (obs) => ${body};`), hand]).stdout;
      assert.equal(
        tried("[{ kind: 'play', card: obs.hand[0] }]"),
        'hand.json: 1 intent in T ms of CPU time\n  {"kind":"play","card":3}\n',
      );
      assert.match(tried('[]'), /a seat that is to move would lose the move\n$/);
    });

    test('db reset needs --yes, and makes a refused database usable', async (context) => {
      const postgres = await startPostgres();
      context.after(postgres.stop);
      const { url, sql } = postgres.createDatabase();
      sql('CREATE TABLE playerthree_old (x int)');
      const tables = () =>
        sql(
          "SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'public'",
        );
      assert.deepEqual([run(['db', 'reset', url]).status, tables()], [2, 'playerthree_old']);
      const env = { ...process.env, PLAYERTHREE_DATABASE_URL: url };
      assert.deepEqual(
        [run(['db', 'reset', '--yes'], { env }).status, tables()],
        [0, 'playerthree_records playerthree_schema'],
      );
      assert.ok(!run(['db', 'reset', '--help'], { env }).stdout.includes(url));
    });

    test('the JSON Schema takes every valid manifest, and refuses a wrong form', () => {
      const fits = new Ajv({ strict: false }).compile(JSON.parse(run(['schema']).stdout));
      const files = [
        ARENA,
        inRepo('tests/cases/manifest.json'),
        inRepo('examples/c/manifest.json'),
        SMALL,
      ];
      const annotated = {
        ...arenaManifest(),
        $schema: 'manifest.schema.json',
        'x-note': 1,
        skills: [{ name: 'a', description: 'b', files: { 'SKILL.md': '' } }],
      };
      for (const manifest of [
        annotated,
        ...files.map((file) => JSON.parse(readFileSync(file, 'utf8'))),
      ])
        assert.ok(fits(manifest), JSON.stringify(fits.errors));
      const faults = [
        { tick_rate: 1 },
        { id: undefined },
        { report: { t: 'float' } },
        { report: { t: 'int', min: 0 } },
        { tickRate: undefined },
        { control: { signals: { burst: 1 } } },
        { control: { turns: { seconds: 1 } } },
      ];
      for (const fault of faults)
        assert.equal(fits({ ...arenaManifest(), ...fault }), false, JSON.stringify(fault));
    });
  });
}
