#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>IL2CPP calls only static methods from native code, and finds them by this attribute's name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) { }
    }

    /// <summary>The library's way into a <see cref="Game"/>. Each callback catches every exception.</summary>
    internal static unsafe class Callbacks
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int CreateCall(IntPtr user, p3_setup* setup, IntPtr* state);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void DestroyCall(IntPtr state);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate ulong TickCall(IntPtr state);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int StepCall(IntPtr state);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int OutcomeCall(IntPtr state, uint team);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int ObserveCall(IntPtr state, p3_observe* request, p3_writer* observation);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate IntPtr ApplyCall(IntPtr state, p3_intent* intent);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int ThinkBotCall(IntPtr state, p3_seat seat, p3_value observation, p3_writer* intents);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int EventsCall(IntPtr state, p3_seat seat, ulong sinceTick, p3_writer* events);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int MatchDataCall(IntPtr state, p3_seat seat, p3_writer* data);

        // C's bool is one byte, and C#'s would be marshalled as four.
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int ViewCall(IntPtr state, uint team, byte isSnapshot, p3_writer* view);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int ReportCall(IntPtr state, uint team, p3_writer* report);

        // A function pointer works only while its delegate is safe from the collector.
        private static readonly List<Delegate> KeptAlive = new List<Delegate>();

        // It is no name of a manifest's errors, so the library rejects the intent as the game's fault.
        private static readonly IntPtr ThrewRefusal = Marshal.StringToCoTaskMemUTF8("(an exception)");

        private static readonly p3_game Table = new p3_game
        {
            struct_size = (uint)sizeof(p3_game),
            create = PointerTo<CreateCall>(Create),
            destroy = PointerTo<DestroyCall>(Destroy),
            tick = PointerTo<TickCall>(Tick),
            step = PointerTo<StepCall>(Step),
            outcome = PointerTo<OutcomeCall>(OutcomeOf),
            observe = PointerTo<ObserveCall>(Observe),
            apply = PointerTo<ApplyCall>(Apply),
            think_bot = PointerTo<ThinkBotCall>(ThinkBot),
            events = PointerTo<EventsCall>(Events),
            match_data = PointerTo<MatchDataCall>(MatchData),
            view = PointerTo<ViewCall>(View),
            report = PointerTo<ReportCall>(Report),
        };

        /// <summary>The handle holds a <see cref="GameFactory"/>.</summary>
        public static p3_game For(GCHandle factory)
        {
            p3_game game = Table;
            game.user = (void*)GCHandle.ToIntPtr(factory);
            return game;
        }

        private static int Keep(Exception exception, IntPtr state) => Errors.Keep(exception, State.Of(state).IsPractice);

        private static void* PointerTo<T>(T callback) where T : Delegate
        {
            KeptAlive.Add(callback);
            return (void*)Marshal.GetFunctionPointerForDelegate(callback);
        }

        [MonoPInvokeCallback(typeof(CreateCall))]
        private static int Create(IntPtr user, p3_setup* setup, IntPtr* state)
        {
            bool isPractice = !Call.MakesMatch;
            try
            {
                var factory = (GameFactory)GCHandle.FromIntPtr(user).Target;
                Game game = factory(setup->seed, new Value(setup->options)) ?? throw new InvalidOperationException("The factory made no game.");
                *state = GCHandle.ToIntPtr(GCHandle.Alloc(new State(game, isPractice)));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Errors.Keep(exception, isPractice);
            }
        }

        [MonoPInvokeCallback(typeof(DestroyCall))]
        private static void Destroy(IntPtr state)
        {
            Marshal.FreeCoTaskMem(State.Of(state).Refusal);
            GCHandle.FromIntPtr(state).Free();
        }

        [MonoPInvokeCallback(typeof(TickCall))]
        private static ulong Tick(IntPtr state)
        {
            State known = State.Of(state);
            try
            {
                known.LastTick = known.Game.Tick;
            }
            catch (Exception exception)
            {
                Keep(exception, state);
            }
            return known.LastTick;
        }

        [MonoPInvokeCallback(typeof(StepCall))]
        private static int Step(IntPtr state)
        {
            try
            {
                State.Of(state).Game.Step();
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }

        [MonoPInvokeCallback(typeof(OutcomeCall))]
        private static int OutcomeOf(IntPtr state, uint team)
        {
            try
            {
                return (int)State.Of(state).Game.OutcomeOf((int)team);
            }
            catch (Exception exception)
            {
                // Any other answer would be final.
                Keep(exception, state);
                return Api.P3_RUNNING;
            }
        }

        [MonoPInvokeCallback(typeof(ObserveCall))]
        private static int Observe(IntPtr state, p3_observe* request, p3_writer* observation)
        {
            try
            {
                State.Of(state).Game.Observe(new Seat(request->seat), new Writer(observation));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }

        [MonoPInvokeCallback(typeof(ApplyCall))]
        private static IntPtr Apply(IntPtr state, p3_intent* intent)
        {
            try
            {
                State known = State.Of(state);
                string? refusal = known.Game.Apply(new Seat(intent->seat), new Value(intent->value));
                if (refusal == null) return IntPtr.Zero;
                IntPtr previous = known.Refusal;
                known.Refusal = Marshal.StringToCoTaskMemUTF8(refusal);
                Marshal.FreeCoTaskMem(previous);
                return known.Refusal;
            }
            catch (Exception exception)
            {
                Keep(exception, state);
                return ThrewRefusal;
            }
        }

        [MonoPInvokeCallback(typeof(ThinkBotCall))]
        private static int ThinkBot(IntPtr state, p3_seat seat, p3_value observation, p3_writer* intents)
        {
            try
            {
                State.Of(state).Game.ThinkBot(new Seat(seat), new Value(observation), new Writer(intents));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }

        [MonoPInvokeCallback(typeof(EventsCall))]
        private static int Events(IntPtr state, p3_seat seat, ulong sinceTick, p3_writer* events)
        {
            try
            {
                State.Of(state).Game.Events(new Seat(seat), sinceTick, new Writer(events));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }

        [MonoPInvokeCallback(typeof(MatchDataCall))]
        private static int MatchData(IntPtr state, p3_seat seat, p3_writer* data)
        {
            try
            {
                State.Of(state).Game.MatchData(new Seat(seat), new Writer(data));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }

        [MonoPInvokeCallback(typeof(ViewCall))]
        private static int View(IntPtr state, uint team, byte isSnapshot, p3_writer* view)
        {
            try
            {
                State.Of(state).Game.View((int)team, isSnapshot != 0, new Writer(view));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }

        [MonoPInvokeCallback(typeof(ReportCall))]
        private static int Report(IntPtr state, uint team, p3_writer* report)
        {
            try
            {
                State.Of(state).Game.Report((int)team, new Writer(report));
                return Api.P3_OK;
            }
            catch (Exception exception)
            {
                return Keep(exception, state);
            }
        }
    }
}
