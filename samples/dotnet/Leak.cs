// A chat server whose memory grows. Each session subscribes to a static event and is never
// unsubscribed, so the event keeps every closed session, and its buffer, alive.
//
//     gcscope record -o leak.gcs --snapshot every=1s -- dotnet Leak.dll
//     gcscope diff leak.gcs@1 leak.gcs
//     gcscope why leak.gcs Session
//
// Arguments: the seconds to run for (5), and "fixed" to unsubscribe.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;

class Room
{
    public event Action<string> Announced;

    public void Announce(string text) => Announced?.Invoke(text);
}

class Session
{
    readonly char[] outbox = new char[2048];
    readonly Room room;

    public Session(Room room)
    {
        this.room = room;
        room.Announced += Deliver;
    }

    void Deliver(string text) => text.CopyTo(outbox);

    public void Leave() => room.Announced -= Deliver;
}

static class Leak
{
    static readonly Room lobby = new();

    static void Main(string[] arguments)
    {
        bool isFixed = arguments.Contains("fixed");
        string seconds = arguments.FirstOrDefault(argument => argument != "fixed") ?? "5";
        var duration = TimeSpan.FromSeconds(double.Parse(seconds, CultureInfo.InvariantCulture));
        int served = 0;

        for (var clock = Stopwatch.StartNew(); clock.Elapsed < duration; Thread.Sleep(10))
        {
            for (int i = 0; i < 20; i++, served++)
            {
                var session = new Session(lobby);
                if (isFixed)
                    session.Leave();
            }
            lobby.Announce("welcome");
        }
        Console.WriteLine($"served {served} sessions");
    }
}
