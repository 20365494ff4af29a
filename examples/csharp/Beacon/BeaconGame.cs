using System;
using PlayerThree;

namespace Beacon
{
    /// <summary>The rules that manifest.json describes, and a bot that always runs for the first beacon.</summary>
    public sealed class BeaconGame : Game
    {
        private const int Size = 16, PointsToWin = 20, LastTick = 400;

        private readonly (int X, int Y)[] runners = { (0, 0), (Size - 1, Size - 1) };
        private readonly (int X, int Y)?[] nextCells = { null, null };
        private readonly (int X, int Y)[] beacons = new (int, int)[3];
        private readonly int[] points = { 0, 0 };
        private ulong random, tick;

        public BeaconGame(ulong seed)
        {
            random = seed;
            for (int index = 0; index < beacons.Length; index++) beacons[index] = RandomCell();
        }

        public override ulong Tick => tick;

        public int PointsOf(int team) => points[team];

        public override void Step()
        {
            for (int team = 0; team < runners.Length; team++)
            {
                runners[team] = nextCells[team] ?? runners[team];
                nextCells[team] = null;
            }
            for (int index = 0; index < beacons.Length; index++)
            {
                for (int team = 0; team < runners.Length; team++)
                {
                    if (runners[team] == beacons[index]) points[team]++;
                }
                if (Array.IndexOf(runners, beacons[index]) >= 0) beacons[index] = RandomCell();
            }
            tick++;
        }

        public override Outcome OutcomeOf(int team)
        {
            int own = points[team], rival = points[1 - team];
            if (Math.Max(own, rival) < PointsToWin && tick < LastTick) return Outcome.Running;
            if (own == rival) return Outcome.Draw;
            return own > rival ? Outcome.Win : Outcome.Loss;
        }

        public override void Observe(Seat seat, Writer observation)
        {
            observation.BeginObject();
            WriteCell(observation, "me", runners[seat.Team]);
            WriteCell(observation, "rival", runners[1 - seat.Team]);
            observation.BeginArray("beacons");
            foreach ((int X, int Y) beacon in beacons) WriteCell(observation, null, beacon);
            observation.End();
            observation.End();
        }

        public override string? Apply(Seat seat, Value intent)
        {
            int x = runners[seat.Team].X + (int)intent["dx"].AsLong();
            int y = runners[seat.Team].Y + (int)intent["dy"].AsLong();
            if (x < 0 || x >= Size || y < 0 || y >= Size) return "off_field";
            nextCells[seat.Team] = (x, y);
            return null;
        }

        public override void ThinkBot(Seat seat, Value observation, Writer intents)
        {
            Value me = observation["me"], goal = observation["beacons"][0];
            intents.BeginObject();
            intents.Write("kind", "run");
            intents.Write("dx", Math.Sign(goal["x"].AsLong() - me["x"].AsLong()));
            intents.Write("dy", Math.Sign(goal["y"].AsLong() - me["y"].AsLong()));
            intents.End();
        }

        private static void WriteCell(Writer writer, string? key, (int X, int Y) cell)
        {
            writer.BeginObject(key);
            writer.Write("x", cell.X);
            writer.Write("y", cell.Y);
            writer.End();
        }

        // System.Random may give other numbers on another runtime.
        private (int, int) RandomCell()
        {
            random = unchecked(random * 6364136223846793005 + 1442695040888963407);
            int cell = (int)(random >> 56);
            return (cell % Size, cell / Size);
        }
    }
}
