//! The hooks of a game. A call names one by its position, which is cheaper to pass than a string.

/// Defines the enum, and the list of names from which `game/bindings.ts` gets the same positions.
macro_rules! hooks {
    ($($hook:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Hook {
            $($hook),*
        }
        pub const HOOKS: &[&str] = &[$($name),*];
    };
}

hooks! {
    Tick = "tick",
    Step = "step",
    Outcome = "outcome",
    Observe = "observe",
    Events = "events",
    Apply = "apply",
    View = "view",
    Report = "report",
    ToMove = "toMove",
    DefaultMove = "defaultMove",
    CreateBot = "createBot",
    InitBot = "initBot",
    ThinkBot = "thinkBot",
    SaveBot = "saveBot",
    RestoreBot = "restoreBot",
    MatchData = "matchData",
    SetSeatInfo = "setSeatInfo",
    Rank = "rank",
    End = "end",
    CanForfeit = "canForfeit",
    Forfeit = "forfeit",
    ObserverView = "observerView",
    DebugView = "debugView",
    SignalLimits = "signalLimits",
    Clone = "clone",
    Spawn = "spawn",
    StartMetrics = "startMetrics",
    CollectMetrics = "collectMetrics",
    RecordIntent = "recordIntent",
    FinishMetrics = "finishMetrics",
    MetricRows = "metricRows",
}
