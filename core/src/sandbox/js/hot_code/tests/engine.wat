;; An engine that runs no JS, and asks the host for whatever a test has written into its memory.
;; A plan is its generation and then a wasm module. `think` gives what that module's `run` does, or 0.
(module
  (type $run (func (param i32 i32) (result i64)))
  (memory (export "memory") 40)
  (global (export "__stack_pointer") (mut i32) (i32.const 0x200000))
  (table (export "__indirect_function_table") 2 2 funcref)

  ;; The addresses of its state, which the tests know too.
  (global $work i32 (i32.const 0x200000))
  (global $attend_at i32 (i32.const 0x200008))
  (global $request i32 (i32.const 0x200010))
  (global $stops i32 (i32.const 0x200018))
  (global $active_len i32 (i32.const 0x200020))
  (global $output i32 (i32.const 0x200028))
  (global (export "untouched_memory") i32 (i32.const 0x200040))
  (global $room i32 (i32.const 0x220000))
  (global $input i32 (i32.const 0x260000))
  (data (i32.const 0x200028) "[0]")

  (func $reply (param $address i32) (param $len i32) (result i64)
    (i64.or
      (i64.extend_i32_u (local.get $address))
      (i64.shl (i64.extend_i32_u (local.get $len)) (i64.const 32))))

  (func (export "reserve") (param i32) (result i32) (global.get $input))
  (func (export "start") (param i32 i32 i64 i32 i32 i32) (result i64) (i64.const 0))
  (func (export "init") (param i32) (result i64) (i64.const 0))
  (func (export "think") (param i32) (result i64)
    (i64.store8 offset=1 (global.get $output)
      (i64.add (i64.const 48)
        (if (result i64) (i32.load (global.get $active_len))
          (then (call_indirect (type $run) (i32.const 0) (i32.const 0) (i32.const 1)))
          (else (i64.const 0)))))
    (call $reply (global.get $output) (i32.const 3)))

  (func (export "schedule") (result i32) (global.get $work))
  (func (export "attend") (param i64 i32) (result i64)
    (if (i64.eq (i64.load (global.get $request)) (i64.const -1)) (then unreachable))
    (i64.store (global.get $attend_at) (i64.const -1))
    (i64.load (global.get $request)))
  (func (export "translate") (param $len i32) (result i64)
    (call $reply
      (i32.add (global.get $input) (i32.const 4))
      (i32.sub (local.get $len) (i32.const 4))))
  (func (export "code_slot") (result i32) (i32.const 1))
  (func (export "plan_room") (result i32) (global.get $room))
  (func (export "adopt") (param $len i32) (i32.store (global.get $active_len) (local.get $len)))
  (func (export "active_plan") (result i64)
    (call $reply (global.get $room) (i32.load (global.get $active_len))))
  (func (export "stop_compiling") (i64.store (global.get $stops) (i64.const 1)))

  (func (export "identity") (param i64) (result i64) (local.get 0))
  ;; Snapshots list a table only if some instruction changes it.
  (func (table.set (i32.const 0) (ref.null func))))
