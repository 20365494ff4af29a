#nullable enable
using System;
using System.Threading;

namespace PlayerThree
{
    /// <summary>
    /// One use of a host or of anything that it made. Other threads wait for it, so nothing is freed under a call.
    /// </summary>
    internal readonly ref struct Call
    {
        [ThreadStatic] private static bool isInside, makesMatch;

        private readonly Host host;

        public Call(Host host, bool makesMatch = false)
        {
            if (isInside) throw new InvalidOperationException("A game's callback may not use a host or a match.");
            Monitor.Enter(this.host = host);
            isInside = true;
            Call.makesMatch = makesMatch;
        }

        /// <summary>Whether this thread's call is the one that makes a match.</summary>
        public static bool MakesMatch => makesMatch;

        public void Dispose()
        {
            isInside = makesMatch = false;
            Monitor.Exit(host);
        }
    }
}
