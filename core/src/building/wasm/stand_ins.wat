;; Stand-ins for the imports of WASI preview 1 and AssemblyScript. Each is exported as <module>.<name>.
;; Output goes to the log, the clocks stand at 0, randomness is seeded, and there are no files.
;; The linker gives every other WASI call a function that only fails.
(module
  (import "env" "log" (func $log (param i32 i32)))
  (import "policy" "memory" (memory $policy 1))
  ;; A policy's allocator takes all of its memory for its own, so the stand-ins need another.
  ;;    0  the length of the line so far
  ;;    8  the state of the random numbers
  ;;   16  the line, of at most 4096 bytes
  ;; 8192  the start of the policy's memory, while the line is there
  (memory $own 1 1)

  ;; The log reads only from the policy's memory, so the line borrows the start of that.
  (func $end_line (local $len i32)
    (local.set $len (i32.load $own (i32.const 0)))
    (memory.copy $own $policy (i32.const 8192) (i32.const 0) (local.get $len))
    (memory.copy $policy $own (i32.const 0) (i32.const 16) (local.get $len))
    (call $log (i32.const 0) (local.get $len))
    (memory.copy $policy $own (i32.const 0) (i32.const 8192) (local.get $len))
    (i32.store $own (i32.const 0) (i32.const 0)))

  (func $put (param $byte i32) (local $len i32)
    (if (i32.eq (local.get $byte) (i32.const 10)) (then (return (call $end_line))))
    (local.set $len (i32.load $own (i32.const 0)))
    (if (i32.ge_u (local.get $len) (i32.const 4096)) (then (return)))
    (i32.store8 $own offset=16 (local.get $len) (local.get $byte))
    (i32.store $own (i32.const 0) (i32.add (local.get $len) (i32.const 1))))

  (func (export "playerthree.seed") (param $seed i64)
    (i64.store $own (i32.const 8) (local.get $seed)))

  ;; SplitMix64.
  (func $random (result i64) (local $z i64)
    (local.set $z (i64.add (i64.load $own (i32.const 8)) (i64.const 0x9e3779b97f4a7c15)))
    (i64.store $own (i32.const 8) (local.get $z))
    (local.set $z (i64.mul (i64.xor (local.get $z) (i64.shr_u (local.get $z) (i64.const 30))) (i64.const 0xbf58476d1ce4e5b9)))
    (local.set $z (i64.mul (i64.xor (local.get $z) (i64.shr_u (local.get $z) (i64.const 27))) (i64.const 0x94d049bb133111eb)))
    (i64.xor (local.get $z) (i64.shr_u (local.get $z) (i64.const 31))))

  ;; WASI. A result of 0 is success, and 8 a bad file descriptor.

  (func (export "wasi_snapshot_preview1.fd_write")
    (param $fd i32) (param $buffers i32) (param $count i32) (param $written i32) (result i32)
    (local $at i32) (local $end i32) (local $total i32)
    (if (i32.gt_u (i32.sub (local.get $fd) (i32.const 1)) (i32.const 1)) (then (return (i32.const 8))))
    (loop $next_buffer
      (if (local.get $count) (then
        (local.set $at (i32.load $policy (local.get $buffers)))
        (local.set $end (i32.add (local.get $at) (i32.load $policy offset=4 (local.get $buffers))))
        (local.set $total (i32.add (local.get $total) (i32.sub (local.get $end) (local.get $at))))
        (loop $next_byte
          (if (i32.lt_u (local.get $at) (local.get $end)) (then
            (call $put (i32.load8_u $policy (local.get $at)))
            (local.set $at (i32.add (local.get $at) (i32.const 1)))
            (br $next_byte))))
        (local.set $buffers (i32.add (local.get $buffers) (i32.const 8)))
        (local.set $count (i32.sub (local.get $count) (i32.const 1)))
        (br $next_buffer))))
    (i32.store $policy (local.get $written) (local.get $total))
    (i32.const 0))

  ;; Standard input is empty.
  (func (export "wasi_snapshot_preview1.fd_read") (param $fd i32) (param i32 i32) (param $read i32) (result i32)
    (if (local.get $fd) (then (return (i32.const 8))))
    (i32.store $policy (local.get $read) (i32.const 0))
    (i32.const 0))

  ;; The standard streams are terminals, so that a C library writes each line as it ends.
  (func (export "wasi_snapshot_preview1.fd_fdstat_get") (param $fd i32) (param $status i32) (result i32)
    (if (i32.gt_u (local.get $fd) (i32.const 2)) (then (return (i32.const 8))))
    (i64.store $policy (local.get $status) (i64.const 2))
    ;; The rights to read and to write, and none to seek.
    (i64.store $policy offset=8 (local.get $status) (i64.const 66))
    (i64.store $policy offset=16 (local.get $status) (i64.const 0))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.args_sizes_get") (export "wasi_snapshot_preview1.environ_sizes_get")
    (param $count i32) (param $bytes i32) (result i32)
    (i32.store $policy (local.get $count) (i32.const 0))
    (i32.store $policy (local.get $bytes) (i32.const 0))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.args_get") (export "wasi_snapshot_preview1.environ_get")
    (param i32 i32) (result i32)
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.clock_time_get") (param i32 i64) (param $time i32) (result i32)
    (i64.store $policy (local.get $time) (i64.const 0))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.clock_res_get") (param i32) (param $resolution i32) (result i32)
    (i64.store $policy (local.get $resolution) (i64.const 1))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.random_get") (param $at i32) (param $len i32) (result i32)
    (loop $next_byte
      (if (local.get $len) (then
        (local.set $len (i32.sub (local.get $len) (i32.const 1)))
        (i64.store8 $policy (i32.add (local.get $at) (local.get $len)) (call $random))
        (br $next_byte))))
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.sched_yield") (result i32)
    (i32.const 0))

  (func (export "wasi_snapshot_preview1.proc_exit") (param i32)
    (unreachable))

  ;; AssemblyScript. A string is UTF-16, with its length in bytes just before it.

  ;; The last `count` bytes of a character in UTF-8.
  (func $put_continuation (param $character i32) (param $count i32)
    (loop $next_byte
      (local.set $count (i32.sub (local.get $count) (i32.const 1)))
      (call $put (i32.or (i32.const 0x80)
        (i32.and (i32.shr_u (local.get $character) (i32.mul (local.get $count) (i32.const 6))) (i32.const 0x3f))))
      (br_if $next_byte (local.get $count))))

  (func $put_character (param $character i32) (local $count i32)
    (if (i32.lt_u (local.get $character) (i32.const 0x80)) (then (return (call $put (local.get $character)))))
    (local.set $count (i32.add (i32.const 1) (i32.add
      (i32.ge_u (local.get $character) (i32.const 0x800))
      (i32.ge_u (local.get $character) (i32.const 0x10000)))))
    ;; The first byte starts with as many ones as the character has bytes.
    (call $put (i32.or
      (i32.shr_u (i32.const 0xff80) (local.get $count))
      (i32.shr_u (local.get $character) (i32.mul (local.get $count) (i32.const 6)))))
    (call $put_continuation (local.get $character) (local.get $count)))

  (func $put_string (param $at i32) (local $end i32) (local $character i32)
    (if (i32.eqz (local.get $at)) (then (return)))
    (local.set $end (i32.add (local.get $at) (i32.load $policy (i32.sub (local.get $at) (i32.const 4)))))
    (loop $next_character
      (if (i32.ge_u (local.get $at) (local.get $end)) (then (return)))
      (local.set $character (i32.load16_u $policy (local.get $at)))
      (local.set $at (i32.add (local.get $at) (i32.const 2)))
      ;; A high surrogate is joined with the unit after it.
      (if (i32.and (i32.eq (i32.shr_u (local.get $character) (i32.const 10)) (i32.const 0x36))
                   (i32.lt_u (local.get $at) (local.get $end))) (then
        (local.set $character (i32.add (i32.const 0x10000) (i32.or
          (i32.shl (i32.and (local.get $character) (i32.const 0x3ff)) (i32.const 10))
          (i32.and (i32.load16_u $policy (local.get $at)) (i32.const 0x3ff)))))
        (local.set $at (i32.add (local.get $at) (i32.const 2)))))
      (call $put_character (local.get $character))
      (br $next_character)))

  ;; With leading zeros, up to `digits`.
  (func $put_integer (param $value i64) (param $digits i32)
    (if (i32.or (i64.ge_u (local.get $value) (i64.const 10)) (i32.gt_s (local.get $digits) (i32.const 1))) (then
      (call $put_integer (i64.div_u (local.get $value) (i64.const 10)) (i32.sub (local.get $digits) (i32.const 1)))))
    (call $put (i32.add (i32.const 48) (i32.wrap_i64 (i64.rem_u (local.get $value) (i64.const 10))))))

  ;; A space, and the number to three decimal places. One that is too large for that, or no number, is a "?".
  (func $put_number (param $value f64) (local $thousandths i64)
    (call $put (i32.const 32))
    (if (f64.lt (local.get $value) (f64.const 0)) (then (call $put (i32.const 45))))
    (local.set $value (f64.abs (local.get $value)))
    (if (i32.eqz (f64.lt (local.get $value) (f64.const 1e15))) (then (return (call $put (i32.const 63)))))
    (local.set $thousandths (i64.trunc_sat_f64_u (f64.nearest (f64.mul (local.get $value) (f64.const 1000)))))
    (call $put_integer (i64.div_u (local.get $thousandths) (i64.const 1000)) (i32.const 1))
    (local.set $thousandths (i64.rem_u (local.get $thousandths) (i64.const 1000)))
    (if (i64.eqz (local.get $thousandths)) (then (return)))
    (call $put (i32.const 46))
    (call $put_integer (local.get $thousandths) (i32.const 3)))

  (func $print
    (export "env.console.log") (export "env.console.debug") (export "env.console.info")
    (export "env.console.warn") (export "env.console.error")
    (param $text i32)
    (call $put_string (local.get $text))
    (call $end_line))

  (func (export "env.console.assert") (param $holds i32) (param $text i32)
    (if (i32.eqz (local.get $holds)) (then (call $print (local.get $text)))))

  (func (export "env.trace") (param $text i32) (param $count i32) (param f64 f64 f64 f64 f64)
    (call $put_string (local.get $text))
    (if (i32.gt_s (local.get $count) (i32.const 0)) (then (call $put_number (local.get 2))))
    (if (i32.gt_s (local.get $count) (i32.const 1)) (then (call $put_number (local.get 3))))
    (if (i32.gt_s (local.get $count) (i32.const 2)) (then (call $put_number (local.get 4))))
    (if (i32.gt_s (local.get $count) (i32.const 3)) (then (call $put_number (local.get 5))))
    (if (i32.gt_s (local.get $count) (i32.const 4)) (then (call $put_number (local.get 6))))
    (call $end_line))

  ;; Logs "message (file:line:column)", and traps.
  (func (export "env.abort") (param $message i32) (param $file i32) (param $line i32) (param $column i32)
    (call $put_string (local.get $message))
    (call $put (i32.const 32))
    (call $put (i32.const 40))
    (call $put_string (local.get $file))
    (call $put (i32.const 58))
    (call $put_integer (i64.extend_i32_u (local.get $line)) (i32.const 1))
    (call $put (i32.const 58))
    (call $put_integer (i64.extend_i32_u (local.get $column)) (i32.const 1))
    (call $put (i32.const 41))
    (call $end_line)
    (unreachable))

  (func (export "env.seed") (result f64)
    (f64.convert_i64_u (call $random)))

  (func (export "env.Date.now") (export "env.performance.now") (result f64)
    (f64.const 0))

  ;; These need do nothing.
  (func (export "env.console.time") (export "env.console.timeLog") (export "env.console.timeEnd")
    (export "env.emscripten_notify_memory_growth")
    (param i32)))
