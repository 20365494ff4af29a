#nullable enable
using System;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>A call failed. If the game threw, that exception is the inner one.</summary>
    public sealed class PlayerThreeException : Exception
    {
        internal PlayerThreeException(string code, string message, Exception? inner) : base(message, inner) => Code = code;

        /// <summary>As the manual spells it, such as "invalid" or "compile".</summary>
        public string Code { get; }
    }

    internal static unsafe class Errors
    {
        // Callbacks run on the thread that called the library, so that thread throws what they caught.
        [ThreadStatic] private static Exception? caught, caughtInPractice;

        /// <summary>Keeps a callback's exception, which must not unwind through the library.</summary>
        public static int Keep(Exception exception, bool isPractice)
        {
            if (isPractice) caughtInPractice ??= exception;
            else caught ??= exception;
            return Api.P3_GAME_FAILED;
        }

        /// <summary>Ends each call into the library. It frees the error, and throws if the call or a match's game failed.</summary>
        public static void Check(int status, p3_error* error)
        {
            string? message = error == null ? null : Text.From(Api.p3_error_message(error));
            Api.p3_error_free(error);
            (Exception? inner, Exception? inPractice) = (caught, caughtInPractice);
            caught = caughtInPractice = null;
            // An agent can start practice at any time, so its failure must not end the match that it runs beside.
            if (inPractice != null) Host.ReportPractice(inPractice);
            if (inner != null) throw new PlayerThreeException(NameOf(Api.P3_GAME_FAILED), $"The game threw: {inner.Message}", inner);
            if (status != Api.P3_OK) throw new PlayerThreeException(NameOf(status), message ?? $"The call failed with {NameOf(status)}.", null);
        }

        private static string NameOf(int status) => Text.From(Api.p3_status_name(status));
    }
}
