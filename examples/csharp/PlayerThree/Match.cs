#nullable enable
using System;
using System.Text;
using PlayerThree.Native;

namespace PlayerThree
{
    /// <summary>One running match. It lasts until it or its host is disposed of.</summary>
    public sealed unsafe class Match : IDisposable
    {
        private readonly Host host;
        private p3_match* raw;

        internal Match(Host host, p3_match* raw)
        {
            this.host = host;
            this.raw = raw;
        }

        /// <summary>The game that the factory made for this match.</summary>
        public Game Game
        {
            get
            {
                using var call = new Call(host);
                return State.Of((IntPtr)Info().state).Game;
            }
        }

        public bool IsOver
        {
            get
            {
                using var call = new Call(host);
                return Info().over;
            }
        }

        /// <summary>As <see cref="Host.Raw"/>.</summary>
        public p3_match* Raw => raw != null ? raw : throw new ObjectDisposedException(nameof(Match));

        /// <summary>Builds, tries and installs a policy in JavaScript or TypeScript. It blocks.</summary>
        public void DeployScript(Seat seat, string source) => Deploy(seat, Api.P3_JS, Encoding.UTF8.GetBytes(source));

        /// <summary>As <see cref="DeployScript"/>, for a WebAssembly module.</summary>
        public void DeployModule(Seat seat, byte[] module) => Deploy(seat, Api.P3_WASM, module);

        /// <summary>Plays one tick. A policy's failure is not the step's.</summary>
        public void Step()
        {
            using var call = new Call(host);
            p3_error* error = null;
            Errors.Check(Api.p3_match_step(Raw, &error), error);
        }

        /// <summary>Serves the agents' calls. A step does that too, so call it in the frames that have none.</summary>
        public void Poll()
        {
            using var call = new Call(host);
            p3_error* error = null;
            Errors.Check(Api.p3_match_poll(Raw, &error), error);
        }

        public Outcome OutcomeOf(int team)
        {
            using var call = new Call(host);
            int outcome;
            p3_error* error = null;
            Errors.Check(Api.p3_match_outcome(Raw, (uint)team, &outcome, &error), error);
            return (Outcome)outcome;
        }

        public bool HasPolicy(Seat seat)
        {
            using var call = new Call(host);
            var status = new p3_seat_status { struct_size = (uint)sizeof(p3_seat_status) };
            p3_error* error = null;
            Errors.Check(Api.p3_match_seat_status(Raw, seat.Raw, &status, &error), error);
            return status.has_policy;
        }

        /// <summary>The calls, errors and logs of the seat's policy, as JSON; null if it has none.</summary>
        public string? PolicyStatus(Seat seat)
        {
            using var call = new Call(host);
            using var result = new Document();
            p3_error* error = null;
            fixed (p3_doc** answer = &result.Raw) Errors.Check(Api.p3_match_policy_status(Raw, seat.Raw, answer, &error), error);
            return result.ToJson();
        }

        /// <summary>Gives a token for the seat's agent, and revokes the seat's earlier one.</summary>
        public string MintSeatToken(Seat seat)
        {
            using var call = new Call(host);
            p3_token token;
            p3_error* error = null;
            Errors.Check(Api.p3_match_mint_seat_token(Raw, seat.Raw, &token, &error), error);
            return Text.From(token.text);
        }

        public void Dispose()
        {
            using var call = new Call(host);
            Free();
            Errors.Check(Api.P3_OK, null);
        }

        internal void Free()
        {
            Api.p3_match_free(raw);
            raw = null;
            host.Forget(this);
        }

        private p3_match_info Info()
        {
            p3_match_info info;
            p3_error* error = null;
            Errors.Check(Api.p3_match_get_info(Raw, &info, &error), error);
            return info;
        }

        private void Deploy(Seat seat, uint runtime, byte[] code)
        {
            using var call = new Call(host);
            p3_error* error = null;
            fixed (byte* bytes = code)
            {
                var artifact = new p3_artifact
                {
                    struct_size = (uint)sizeof(p3_artifact),
                    runtime = runtime,
                    code = Text.Str(bytes, code.Length),
                };
                Errors.Check(Api.p3_match_deploy(Raw, seat.Raw, &artifact, null, &error), error);
            }
        }
    }
}
