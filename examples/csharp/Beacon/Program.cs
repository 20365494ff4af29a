using System;
using System.IO;
using System.Threading;
using PlayerThree;

namespace Beacon
{
    /// <summary>Plays Beacon against the built-in bot.</summary>
    internal static class Program
    {
        private const string Usage = "usage: beacon [POLICY.js | POLICY.wasm | --agent]";
        private const int FrameMs = 50;
        private static readonly Seat Red = new Seat(0);

        private static int Main(string[] args)
        {
            string player = args.Length > 0 ? args[0] : BesideProgram("policy.js");
            if (args.Length > 1 || (player.StartsWith('-') && player != "--agent"))
            {
                Console.Error.WriteLine(Usage);
                return 2;
            }
            try
            {
                using var host = new Host(File.ReadAllText(BesideProgram("manifest.json")), (seed, _) => new BeaconGame(seed));
                Host.WarmUp();
                if (player == "--agent") PlayAgent(host);
                else PlayPolicy(host, player);
                return 0;
            }
            catch (Exception error) when (error is PlayerThreeException || error is IOException)
            {
                Console.Error.WriteLine($"{player}: {error.Message}");
                return 1;
            }
        }

        private static string BesideProgram(string name) => Path.Combine(AppContext.BaseDirectory, name);

        private static void PlayPolicy(Host host, string path)
        {
            using Match match = host.NewMatch(new[] { (Red, Controller.Policy) }, seed: 1);
            if (Path.GetExtension(path) == ".wasm") match.DeployModule(Red, File.ReadAllBytes(path));
            else match.DeployScript(Red, File.ReadAllText(path));
            while (!match.IsOver) match.Step();
            PrintResult(match);
        }

        private static void PlayAgent(Host host)
        {
            using Match match = host.NewMatch(new[] { (Red, Controller.Agent) });
            Console.WriteLine($"claude mcp add --transport http beacon {host.Listen()} --header \"Authorization: Bearer {match.MintSeatToken(Red)}\"");
            Console.WriteLine("The match starts when the agent has deployed a policy.");
            for (; !match.HasPolicy(Red); Thread.Sleep(FrameMs)) match.Poll();
            for (; !match.IsOver; Thread.Sleep(FrameMs)) match.Step();
            PrintResult(match);
        }

        private static void PrintResult(Match match)
        {
            var game = (BeaconGame)match.Game;
            Console.WriteLine($"red {match.OutcomeOf(0)}, {game.PointsOf(0)} to {game.PointsOf(1)}, at tick {game.Tick}");
            Console.WriteLine(match.PolicyStatus(Red));
        }
    }
}
