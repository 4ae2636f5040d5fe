// Report: dotnet/coreclr#23223
// Bug: A ConditionalWeakTable's value refers to the table, so both live as long as the key does.
// Holder: App.schema | Note.Table
// Weight: Note
// Cause: weak table | ConditionalWeakTable | dependent handle
// Wrong: hold them weakly
using System.Runtime.CompilerServices;

namespace SchemaNotes;

class Schema;

class Note
{
    public object Table;
    public readonly byte[] Data = Rounds.Bytes(10_000);
}

static class App
{
    static readonly Schema schema = new();

    static void Visit()
    {
        var notes = new ConditionalWeakTable<Schema, Note>();
        notes.Add(schema, new Note { Table = Rounds.Fixed ? null : notes });
    }

    public static void Round()
    {
        for (int i = 0; i < 300; i++) Visit();
    }
}
