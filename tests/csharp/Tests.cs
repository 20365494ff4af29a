// The wrapper's own behaviour. With "layouts", it prints the generated structs' layouts instead.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Beacon;
using PlayerThree;
using PlayerThree.Native;

static class Tests
{
    static readonly Seat Red = new Seat(0);
    static readonly string Manifest = Read("manifest.json"), Policy = Read("policy.js");

    /// <summary>Beacon, with `before` run at the start of each callback.</summary>
    class Watched : Game
    {
        readonly BeaconGame game;
        readonly Action<string> before;

        public Watched(ulong seed, Action<string> before)
        {
            (game, this.before) = (new BeaconGame(seed), before);
            before("create");
        }

        public override ulong Tick { get { before("tick"); return game.Tick; } }
        public override void Step() { before("step"); game.Step(); }
        public override Outcome OutcomeOf(int team) { before("outcome"); return game.OutcomeOf(team); }
        public override void Observe(Seat seat, Writer to) { before("observe"); game.Observe(seat, to); }
        public override string? Apply(Seat seat, Value intent) { before("apply"); return game.Apply(seat, intent); }
        public override void ThinkBot(Seat seat, Value seen, Writer to) { before("bot"); game.ThinkBot(seat, seen, to); }
        public override string ToString() => $"{game.PointsOf(0)} to {game.PointsOf(1)} at {game.Tick}";
    }

    static string Numbered(int number) => $"{{\"n\":{number}}}";
    static string Read(string name) => File.ReadAllText(Path.Combine(AppContext.BaseDirectory, name));
    static Host HostWith(Action<string> before) => new Host(Manifest, (seed, _) => new Watched(seed, before));

    static Match Start(Host host, string? policy = null)
    {
        var match = host.NewMatch(new[] { (Red, Controller.Policy) }, 1);
        match.DeployScript(Red, policy ?? Policy);
        return match;
    }

    static string Finish(Match match)
    {
        while (!match.IsOver) match.Step();
        return match.Game.ToString();
    }

    static void Expect(bool holds, object? seen)
    {
        if (!holds) throw new Exception($"unexpected: {seen}");
    }

    static T Throws<T>(Action action) where T : Exception
    {
        try { action(); } catch (T exception) { return exception; }
        throw new Exception($"no {typeof(T).Name} was thrown");
    }

    static void Collect()
    {
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.WaitForPendingFinalizers();
    }

    static void CollectionsInEveryCallbackChangeNothing()
    {
        using Host calm = HostWith(_ => { }), collecting = HostWith(_ => Collect());
        var (expected, actual) = (Finish(Start(calm)), Finish(Start(collecting)));
        Expect(expected == actual && expected.StartsWith("20 to"), actual);
    }

    static void CollectionsOnAnotherThreadLeaveRunningPoliciesAlone()
    {
        using var host = HostWith(_ => { });
        var playing = Task.Run(() =>
        {
            var match = Start(host, $"{Policy.Replace("function think", "function run")} const think = (obs) => {{ for (let n = 0; n < 2e4; n++); return run(obs); }};");
            return Finish(match);
        });
        while (!playing.Wait(1)) Collect();
        Expect(playing.Result == Finish(Start(host)), playing.Result);
    }

    static void AnExceptionInAnyCallbackReachesTheCaller()
    {
        foreach (var callback in new[] { "create", "tick", "step", "outcome", "observe", "apply", "bot" })
        {
            foreach (var spared in callback == "create" ? new[] { 0 } : new[] { 0, 9 })
            {
                var (thrown, seen) = (new FormatException(callback), 0);
                using var host = HostWith(name => { if (name == callback && seen++ == spared) throw thrown; });
                var failure = Throws<PlayerThreeException>(() => Finish(Start(host)));
                Expect(failure.InnerException == thrown && failure.Code == "game_failed", failure);
                Expect(Finish(Start(host)).StartsWith("20 to"), callback);
            }
        }
    }

    /// <summary>Beacon, with all that a manifest can ask for besides.</summary>
    sealed class Full : Watched
    {
        public Full(ulong seed) : base(seed, _ => { }) { }

        public override void MatchData(Seat seat, Writer to) => to.WriteJson(null, Numbered(41 + seat.Team));
        public override void Report(int team, Writer to) => to.WriteJson(null, Numbered(51 + team));
        public override void View(int team, bool isSnapshot, Writer to) => to.WriteJson(null, Numbered(61 + team));
        public override void Events(Seat seat, ulong sinceTick, Writer to) => to.WriteJson(null, $"{{\"tick\": {Tick}, \"kind\": \"lit\"}}");
    }

    /// <summary>Runs a command of the match, or a call of its first seat, through the C API.</summary>
    static unsafe string Ask(Match match, string method, string arguments, bool asSeat = false)
    {
        p3_doc* given;
        p3_reply reply;
        int status;
        fixed (byte* json = Encoding.UTF8.GetBytes(arguments)) Api.p3_doc_parse(new p3_str { ptr = json, len = (nuint)arguments.Length }, &given, null);
        fixed (byte* name = Encoding.UTF8.GetBytes(method + '\0'))
            status = asSeat ? Api.p3_match_call_as_owner(match.Raw, default, name, given, &reply, null) : Api.p3_match_command(match.Raw, name, given, &reply, null);
        Api.p3_doc_free(given);
        if (status != Api.P3_OK) return $"status {status}";
        if (reply.result == null) return "later";
        var text = stackalloc byte[4096];
        var length = Api.p3_value_json(Api.p3_doc_root(reply.result), text, 4096);
        Api.p3_doc_free(reply.result);
        return Encoding.UTF8.GetString(text, (int)length);
    }

    static void TheOptionalCallbacksAreAsked()
    {
        const string Number = "{\"t\": \"obj\", \"fields\": {\"n\": {\"t\": \"int\", \"min\": 0, \"max\": 99}}}";
        const string Event = "{\"t\": \"obj\", \"fields\": {\"tick\": {\"t\": \"int\", \"min\": 0, \"max\": 999}, \"kind\": {\"t\": \"enum\", \"values\": [\"lit\"]}}}";
        var manifest = $"{{\"event\": {Event}, \"matchData\": {Number}, \"report\": {Number}, \"view\": {Number}, {Manifest.Substring(1)}";
        using var host = new Host(manifest, (seed, _) => new Full(seed));
        var match = Start(host, "let data; const init = (given) => { data = given.n; }; const think = () => (log('data', data), []);");
        // A wait gives the events since this call.
        Ask(match, "observe", "{}", asSeat: true);
        Finish(match);
        Expect(match.PolicyStatus(Red)!.Contains("data 41"), match.PolicyStatus(Red));
        Expect(Ask(match, "report", "{\"team\": \"blue\"}") == Numbered(52), "the report");
        Expect(Ask(match, "view", "{\"team\": \"blue\"}") == Numbered(62), "the view");
        var waited = Ask(match, "wait", "{\"seconds\": 1}", asSeat: true);
        Expect(waited.Contains("\"kind\":\"lit\""), waited);
        using var lacking = new Host(manifest, (seed, _) => new BeaconGame(seed));
        Expect(Throws<PlayerThreeException>(() => Start(lacking)).Message.Contains("override MatchData"), "a missing override");
    }

    static void AnExceptionInPracticeLeavesTheMatchAlone()
    {
        foreach (var callback in new[] { "create", "step" })
        {
            var (thrown, made, reported) = (new FormatException(callback), 0, new List<Exception>());
            Host.PracticeThrew += reported.Add;
            using var host = new Host(Manifest, (seed, _) =>
            {
                var isPractice = made++ > 0;
                return new Watched(seed, name => { if (isPractice && name == callback) throw thrown; });
            });
            var match = host.NewMatch(new[] { (Red, Controller.Agent) }, 1);
            Ask(match, "practice", "{\"opponent\": \"default\", \"ticks\": 9, \"artifact\": {\"runtime\": \"js\", \"code\": \"const think = () => []\"}}", asSeat: true);
            for (int polls = 0; reported.Count == 0 && polls < 10_000; polls++, Thread.Sleep(1)) match.Poll();
            Finish(match);
            Expect(reported.SequenceEqual(new[] { thrown }), reported.Count);
            Host.PracticeThrew -= reported.Add;
        }
    }

    static void ErrorsNameTheirCause()
    {
        var manifest = Throws<PlayerThreeException>(() => new Host("{\"id\": \"Zoë\"}", (seed, _) => new BeaconGame(seed)));
        Expect(manifest.Code == "invalid" && manifest.Message.Contains("teams"), manifest);
        using var host = HostWith(_ => { });
        var deploy = Throws<PlayerThreeException>(() => Start(host, "function think() { throw new Error('Zoë 🏰'); }"));
        Expect(deploy.Code == "threw" && deploy.Message.Contains("Zoë 🏰"), deploy);
        Throws<PlayerThreeException>(() => Start(host).OutcomeOf(-1));
        Throws<ArgumentException>(() => host.Run("pool.list\0"));
        using var barren = new Host(Manifest, (_, _) => null!);
        Expect(Throws<PlayerThreeException>(() => Start(barren)).InnerException is InvalidOperationException, "a null game");
    }

    static void ARefusalIsCounted()
    {
        using var host = HostWith(_ => Collect());
        var match = Start(host, "const think = () => [{ kind: 'run', dx: -1, dy: 0 }];");
        for (int tick = 0; tick < 3; tick++) match.Step();
        Expect(match.PolicyStatus(Red)!.Contains("game:off_field"), match.PolicyStatus(Red));
    }

    static void NothingIsUsedAfterItIsFreed()
    {
        Host? host = null;
        var disposes = false;
        host = HostWith(_ => { if (disposes) host!.Dispose(); });
        var match = Start(host);
        disposes = true;
        Expect(Throws<PlayerThreeException>(match.Step).InnerException is InvalidOperationException, "a callback's Dispose");
        disposes = false;
        host.Dispose();
        Throws<ObjectDisposedException>(match.Step);
        Throws<ObjectDisposedException>(host.Poll);
        match.Dispose();
        host.Dispose();
    }

    static void ADisposedMatchLetsGoOfItsGame()
    {
        using var host = HostWith(_ => { });
        // Mono scans stacks conservatively, so a few may seem to be in use.
        var games = Enumerable.Range(0, 50).Select(_ =>
        {
            using var match = Start(host);
            return new WeakReference(match.Game);
        }).ToList();
        Collect();
        Expect(games.Count(game => game.IsAlive) <= 3, games.Count(game => game.IsAlive));
    }

    // The runtime and the library both handle these signals, and each must get its own.
    static void TrapsAndNullReferencesGoToTheirOwners(byte[] trapping)
    {
        using var host = HostWith(_ => { });
        for (int round = 0; round < 3; round++)
        {
            var trap = Throws<PlayerThreeException>(() => Start(host).DeployModule(Red, trapping));
            Expect(trap.Code == "threw", trap);
            int[]? missing = null;
            Throws<NullReferenceException>(() => Console.WriteLine(missing!.Length));
        }
        Game? absent = null;
        using var faulty = HostWith(name => { if (name == "step") absent!.Step(); });
        Expect(Throws<PlayerThreeException>(Start(faulty).Step).InnerException is NullReferenceException, "a null in a callback");
    }

    static void AStoreOutlivesItsHost(string folder)
    {
        var storage = $"{{\"dataDir\": \"{folder}\"}}";
        const string Owner = "\"owner\": \"owner-ann\"";
        using (var host = new Host(Manifest, (seed, _) => new BeaconGame(seed), storage))
        {
            host.Run("commanders.ensure", $"{{{Owner}}}");
            host.Run("commanders.create", $"{{{Owner}, \"identity\": {{\"name\": \"Zoë\", \"kind\": \"agent\", \"roles\": [\"player\"], \"isolation\": {{\"independentSessions\": false}}}}}}");
        }
        using var again = new Host(Manifest, (seed, _) => new BeaconGame(seed), storage);
        Expect(again.Run("commanders.roster", $"{{{Owner}}}")!.Contains("Zoë"), "the roster");
    }

    static void PrintLayouts()
    {
        foreach (var type in typeof(Host).Assembly.GetTypes().Where(type => type.Name.StartsWith("p3_") && type.GetFields().Any()))
        {
            Console.WriteLine($"sizeof({type.Name}) == {Marshal.SizeOf(type)}");
            foreach (var field in type.GetFields()) Console.WriteLine($"offsetof({type.Name}, {field.Name}) == {Marshal.OffsetOf(type, field.Name)}");
        }
    }

    static void Main(string[] args)
    {
        if (args[0] == "layouts")
        {
            PrintLayouts();
            return;
        }
        CollectionsInEveryCallbackChangeNothing();
        CollectionsOnAnotherThreadLeaveRunningPoliciesAlone();
        AnExceptionInAnyCallbackReachesTheCaller();
        TheOptionalCallbacksAreAsked();
        AnExceptionInPracticeLeavesTheMatchAlone();
        ErrorsNameTheirCause();
        ARefusalIsCounted();
        NothingIsUsedAfterItIsFreed();
        ADisposedMatchLetsGoOfItsGame();
        TrapsAndNullReferencesGoToTheirOwners(File.ReadAllBytes(args[0]));
        AStoreOutlivesItsHost(args[1]);
        Console.WriteLine("passed");
    }
}
