#nullable enable
using System;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>A team and a role, each by its position in the manifest.</summary>
    public readonly struct Seat
    {
        public Seat(int team, int role = 0) => (Team, Role) = (team, role);

        internal Seat(p3_seat raw) : this((int)raw.team, (int)raw.role) { }

        public int Team { get; }

        public int Role { get; }

        internal p3_seat Raw => new p3_seat { team = (uint)Team, role = (uint)Role };
    }

    public enum Outcome
    {
        Running = Api.P3_RUNNING,
        Win = Api.P3_WIN,
        Draw = Api.P3_DRAW,
        Loss = Api.P3_LOSS,
    }

    public enum Controller
    {
        Bot = Api.P3_CONTROLLER_BOT,
        Human = Api.P3_CONTROLLER_HUMAN,
        Agent = Api.P3_CONTROLLER_AGENT,
        Policy = Api.P3_CONTROLLER_POLICY,
        None = Api.P3_CONTROLLER_NONE,
    }

    /// <summary>Makes the game of a match or of a practice run. The same seed must give the same game.</summary>
    public delegate Game GameFactory(ulong seed, Value options);

    /// <summary>
    /// The state of one match. Its methods run on the thread that called the library. If one throws,
    /// that call throws a <see cref="PlayerThreeException"/> when it has returned from the library.
    /// </summary>
    public abstract class Game
    {
        public abstract ulong Tick { get; }

        /// <summary>Advances the game by one tick.</summary>
        public abstract void Step();

        public abstract Outcome OutcomeOf(int team);

        /// <summary>Writes what a seat sees.</summary>
        public abstract void Observe(Seat seat, Writer observation);

        /// <summary>Carries out an intent. Returns null, or to refuse it a name from the manifest's errors.</summary>
        public abstract string? Apply(Seat seat, Value intent);

        /// <summary>Writes the intents of the seat's built-in bot, into an array that is already open.</summary>
        public virtual void ThinkBot(Seat seat, Value observation, Writer intents) { }

        /// <summary>Writes the later events that a seat can see, oldest first, into an array that is already open.</summary>
        public virtual void Events(Seat seat, ulong sinceTick, Writer events) { }

        /// <summary>Writes what a seat knows from the start, if the manifest declares matchData.</summary>
        public virtual void MatchData(Seat seat, Writer data) => throw Missing(nameof(MatchData));

        /// <summary>Writes what a team's human clients see, if the manifest declares view. Only a snapshot needs the parts that never change.</summary>
        public virtual void View(int team, bool isSnapshot, Writer view) => throw Missing(nameof(View));

        /// <summary>Writes a team's after-action report, if the manifest declares report.</summary>
        public virtual void Report(int team, Writer report) => throw Missing(nameof(Report));

        private Exception Missing(string method) => new NotImplementedException($"The manifest needs {GetType().Name} to override {method}.");
    }
}
