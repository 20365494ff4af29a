#nullable enable
using System;
using System.Runtime.InteropServices;

namespace PlayerThree
{
    /// <summary>What a state pointer of the library stands for.</summary>
    internal sealed class State
    {
        public State(Game game, bool isPractice) => (Game, IsPractice) = (game, isPractice);

        public Game Game { get; }

        /// <summary>Whether the library made the game for itself, and not for a match of yours.</summary>
        public bool IsPractice { get; }

        public ulong LastTick { get; set; }

        /// <summary>The last refusal, which must outlive the callback that gave it.</summary>
        public IntPtr Refusal { get; set; }

        public static State Of(IntPtr pointer) => (State)GCHandle.FromIntPtr(pointer).Target;
    }
}
