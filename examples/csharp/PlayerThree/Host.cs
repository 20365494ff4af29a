#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>One game's matches, commanders and history. Dispose of it, since no finalizer may wait for its store.</summary>
    public sealed unsafe class Host : IDisposable
    {
        private const uint CommandTimeoutMs = 30_000;

        private readonly List<Match> matches = new List<Match>();
        private GCHandle factory;
        private p3_host* raw;
        private p3_mcp* endpoint;

        // Unity's collector scans the stack of each thread that it knows, and crashes on one that has moved.
        static Host() => Api.p3_never_switch_stacks();

        /// <param name="storage">JSON, such as {"dataDir": "saves"}; null for memory.</param>
        /// <param name="fuel">Counted work for each policy call, in place of time; 0 for none.</param>
        public Host(string manifest, GameFactory create, string? storage = null, ulong fuel = 0)
        {
            using var call = new Call(this);
            using Document storageOptions = Document.Parse(storage);
            byte[] json = Encoding.UTF8.GetBytes(manifest);
            p3_manifest* parsed = null;
            p3_error* error = null;
            fixed (byte* text = json) Errors.Check(Api.p3_manifest_parse(Text.Str(text, json.Length), &parsed, &error), error);

            factory = GCHandle.Alloc(create);
            p3_game game = Callbacks.For(factory);
            var desc = new p3_host_desc
            {
                struct_size = (uint)sizeof(p3_host_desc),
                manifest = parsed,
                game = &game,
                storage = storageOptions.Raw,
                fuel = fuel,
            };
            int status;
            fixed (p3_host** made = &raw) status = Api.p3_host_new(&desc, made, &error);
            Api.p3_manifest_free(parsed);
            if (status != Api.P3_OK) factory.Free();
            Errors.Check(status, error);
        }

        /// <summary>Gets what the games of practice throw. Without a handler, that goes to standard error.</summary>
        public static event Action<Exception>? PracticeThrew;

        /// <summary>For the calls of <see cref="Api"/> that the wrapper lacks. They take no turns with other threads.</summary>
        public p3_host* Raw => raw != null ? raw : throw new ObjectDisposedException(nameof(Host));

        /// <summary>Does the start-up work of the first deploy, for every host that has been made. Call it while loading.</summary>
        public static void WarmUp()
        {
            p3_error* error = null;
            Errors.Check(Api.p3_warm_up(&error), error);
        }

        /// <param name="seatings">The seats that the built-in bot does not drive.</param>
        /// <param name="seed">Leave it out between strangers, since it fixes their random numbers.</param>
        /// <param name="options">The game's match options, as JSON.</param>
        public Match NewMatch(IReadOnlyList<(Seat, Controller)> seatings, ulong? seed = null, string? options = null)
        {
            var listed = new p3_seating[seatings.Count];
            for (int index = 0; index < listed.Length; index++)
            {
                (Seat seat, Controller controller) = seatings[index];
                listed[index] = new p3_seating { seat = seat.Raw, controller = (int)controller };
            }

            using var call = new Call(this, makesMatch: true);
            using Document matchOptions = Document.Parse(options);
            p3_match* made = null;
            p3_error* error = null;
            fixed (p3_seating* first = listed)
            {
                var desc = new p3_match_desc
                {
                    struct_size = (uint)sizeof(p3_match_desc),
                    has_seed = seed.HasValue,
                    seed = seed ?? 0,
                    options = matchOptions.Raw,
                    seatings = first,
                    seating_count = (nuint)listed.Length,
                };
                try
                {
                    Errors.Check(Api.p3_match_new(Raw, &desc, &made, &error), error);
                }
                catch
                {
                    // The match exists if only a callback that cannot fail has thrown.
                    Errors.Check(Api.p3_match_free(made), null);
                    throw;
                }
            }
            var match = new Match(this, made);
            matches.Add(match);
            return match;
        }

        /// <summary>Opens the MCP endpoint on 127.0.0.1, and gives its URL. Port 0 is any that is free.</summary>
        public string Listen(ushort port = 0)
        {
            using var call = new Call(this);
            if (endpoint != null) throw new InvalidOperationException("The host is listening already.");
            var desc = new p3_mcp_desc { struct_size = (uint)sizeof(p3_mcp_desc), port = port };
            p3_error* error = null;
            fixed (p3_mcp** made = &endpoint) Errors.Check(Api.p3_mcp_listen(Raw, &desc, made, &error), error);
            return Text.From(Api.p3_mcp_url(endpoint));
        }

        /// <summary>Serves the agents that have no seat. Call it each frame.</summary>
        public void Poll()
        {
            using var call = new Call(this);
            p3_error* error = null;
            Errors.Check(Api.p3_host_poll(Raw, &error), error);
        }

        /// <summary>Runs a command, such as "commanders.create", and waits for its result. Both are JSON.</summary>
        public string? Run(string command, string? arguments = null)
        {
            using var call = new Call(this);
            using Document given = Document.Parse(arguments), result = new Document();
            p3_error* error = null;
            fixed (byte* name = Text.Terminated(command))
            fixed (p3_doc** answer = &result.Raw)
                Errors.Check(Api.p3_host_run(Raw, name, given.Raw, CommandTimeoutMs, answer, &error), error);
            return result.ToJson();
        }

        /// <summary>Disposes of its matches too, and waits until all is saved.</summary>
        public void Dispose()
        {
            using var call = new Call(this);
            if (raw == null) return;
            // The factory must outlive every match.
            while (matches.Count > 0) matches[0].Free();
            Api.p3_mcp_free(endpoint);
            int status = Api.p3_host_free(raw);
            raw = null;
            factory.Free();
            Errors.Check(status, null);
        }

        internal static void ReportPractice(Exception exception) => (PracticeThrew ?? Console.Error.WriteLine)(exception);

        internal void Forget(Match match) => matches.Remove(match);
    }
}
