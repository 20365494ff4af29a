// Plays Connect Four by negamax with alpha-beta pruning.

var COLUMNS = 7;
var ROWS = 6;
var DEPTH = 3;
var ORDER = [3, 2, 4, 1, 5, 0, 6];
var WIN = 100000;
var WEIGHTS = [0, 1, 6, 40, 0];

var LINES = (function () {
  var lines = [];
  var directions = [[1, 0], [0, 1], [1, 1], [1, -1]];
  for (var column = 0; column < COLUMNS; column++) {
    for (var row = 0; row < ROWS; row++) {
      directions.forEach(function (direction) {
        var line = [];
        for (var i = 0; i < 4; i++) {
          var c = column + direction[0] * i;
          var r = row + direction[1] * i;
          if (c < COLUMNS && r >= 0 && r < ROWS) line.push(c * ROWS + r);
        }
        if (line.length === 4) lines.push(line);
      });
    }
  }
  return lines;
})();

function Board() {
  this.cells = new Int8Array(COLUMNS * ROWS);
  this.heights = new Uint8Array(COLUMNS);
  this.player = 1;
  this.history = [];
}

Board.prototype.at = function (column, row) {
  return column < 0 || column >= COLUMNS || row < 0 || row >= ROWS ? 0 : this.cells[column * ROWS + row];
};

Board.prototype.moves = function () {
  return ORDER.filter(function (column) { return this.heights[column] < ROWS; }, this);
};

Board.prototype.play = function (column) {
  this.cells[column * ROWS + this.heights[column]++] = this.player;
  this.history.push(column);
  this.player = -this.player;
};

Board.prototype.undo = function () {
  var column = this.history.pop();
  this.cells[column * ROWS + --this.heights[column]] = 0;
  this.player = -this.player;
};

Board.prototype.run = function (column, row, dc, dr) {
  return this.at(column + dc, row + dr) === -this.player ? 1 + this.run(column + dc, row + dr, dc, dr) : 0;
};

Board.prototype.lastMoveWon = function () {
  var column = this.history[this.history.length - 1];
  var row = this.heights[column] - 1;
  var self = this;
  return [[1, 0], [0, 1], [1, 1], [1, -1]].some(function (d) {
    return self.run(column, row, d[0], d[1]) + self.run(column, row, -d[0], -d[1]) >= 3;
  });
};

Board.prototype.evaluate = function () {
  var score = 0;
  for (var i = 0; i < LINES.length; i++) {
    var line = LINES[i];
    var mine = 0;
    var theirs = 0;
    for (var j = 0; j < line.length; j++) {
      var cell = this.cells[line[j]];
      if (cell === this.player) mine++;
      else if (cell !== 0) theirs++;
    }
    if (theirs === 0) score += WEIGHTS[mine];
    else if (mine === 0) score -= WEIGHTS[theirs];
  }
  return score;
};

function Search(board) {
  this.board = board;
  this.nodes = 0;
}

Search.prototype.negamax = function (depth, alpha, beta) {
  var board = this.board;
  this.nodes++;
  if (board.lastMoveWon()) return { score: -WIN - depth, move: null };
  var moves = board.moves();
  if (depth === 0 || moves.length === 0) return { score: board.evaluate(), move: null };
  var best = { score: -Infinity, move: null };
  for (var i = 0; i < moves.length && alpha < beta; i++) {
    board.play(moves[i]);
    var score = -this.negamax(depth - 1, -beta, -alpha).score;
    board.undo();
    if (score > best.score) best = { score: score, move: moves[i] };
    alpha = Math.max(alpha, score);
  }
  return best;
};

function think() {
  var board = new Board();
  [3, 3, 2, 4, 4, 2, 5, 1].forEach(board.play, board);
  var search = new Search(board);
  var best = search.negamax(DEPTH, -Infinity, Infinity);
  return [{ type: 'drop', column: best.move, score: best.score | 0, nodes: search.nodes }];
}
