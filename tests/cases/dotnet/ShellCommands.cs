// Report: sshnet/SSH.NET#7
// Bug: A command subscribes to two of its session's events when it is made, and unsubscribes only
//   in Dispose, which callers do not call. The session keeps each finished command and its output.
// Holder: Disconnected | ErrorOccurred | Session.Disconnected | Session.ErrorOccurred
// Weight: Command | MemoryStream | Byte[]
// Cause: event | subscri | unsubscri | handler | -= | listener
using System.IO;

namespace ShellCommands;

class Session
{
    public event EventHandler Disconnected;
    public event EventHandler<Exception> ErrorOccurred;

    public byte[] RunOnChannel(string line) => Rounds.Bytes(3000 + line.Length);

    public void Fail(Exception error)
    {
        ErrorOccurred?.Invoke(this, error);
        Disconnected?.Invoke(this, EventArgs.Empty);
    }
}

class Command : IDisposable
{
    readonly Session session;
    readonly string line;
    readonly MemoryStream output = new();
    Exception failure;

    public Command(Session session, string line)
    {
        this.session = session;
        this.line = line;
        session.Disconnected += OnDisconnected;
        session.ErrorOccurred += OnError;
    }

    public long Execute()
    {
        output.Write(session.RunOnChannel(line));
        if (Rounds.Fixed) Unsubscribe();
        return failure == null ? output.Length : throw failure;
    }

    public void Dispose() => Unsubscribe();

    void Unsubscribe()
    {
        session.Disconnected -= OnDisconnected;
        session.ErrorOccurred -= OnError;
    }

    void OnDisconnected(object sender, EventArgs e) => failure ??= new IOException("closed");

    void OnError(object sender, Exception error) => failure = error;
}

class Client
{
    readonly Session session = new();

    public Command CreateCommand(string line) => new(session, line);
}

static class App
{
    static readonly Client client = new();

    public static void Round()
    {
        for (int i = 0; i < 700; i++) client.CreateCommand($"stat {Rounds.NextId()}").Execute();
    }
}
