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
        [ThreadStatic] private static bool isInside;

        private readonly Host host;

        public Call(Host host)
        {
            if (isInside) throw new InvalidOperationException("A game's callback may not use a host or a match.");
            Monitor.Enter(this.host = host);
            isInside = true;
        }

        public void Dispose()
        {
            isInside = false;
            Monitor.Exit(host);
        }
    }
}
