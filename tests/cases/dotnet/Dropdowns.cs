// Report: Megabit/Blazorise#662
// Bug: A dropdown gives the script runtime a reference to itself on its first render, but disposes
//   it only if the menu is open at the end. The runtime's table keeps all the others, with their
//   pages.
// Holder: trackedById | ScriptRuntime.trackedById | selfReference | Dropdown.selfReference
// Weight: ObjectReference | Dropdown | OrdersPage | CloseAdapter | OrderRow | String
namespace Dropdowns;

class ObjectReference(ScriptRuntime runtime, long id, object value) : IDisposable
{
    public readonly object Value = value;

    public void Dispose() => runtime.Release(id);
}

class ScriptRuntime
{
    readonly ConcurrentDictionary<long, ObjectReference> trackedById = new();
    long lastId;

    public ObjectReference Track(object value)
    {
        long id = ++lastId;
        return trackedById[id] = new ObjectReference(this, id, value);
    }

    public void Release(long id) => trackedById.TryRemove(id, out _);
}

record CloseAdapter(Dropdown Component);

class Dropdown(ScriptRuntime runtime, Action<string> picked) : IDisposable
{
    ObjectReference selfReference;
    bool registeredForClosing;

    public void FirstRender() => selfReference = runtime.Track(new CloseAdapter(this));

    public void Open() => registeredForClosing = true;

    public void Pick(string choice) => picked(choice);

    public void Dispose()
    {
        if (registeredForClosing || Rounds.Fixed) selfReference.Dispose();
        registeredForClosing = false;
    }
}

record OrderRow(int Number, string Summary);

class OrdersPage
{
    readonly List<OrderRow> rows = new();

    public void Visit(ScriptRuntime runtime, bool opensMenu)
    {
        for (int i = 0; i < 20; i++) rows.Add(new OrderRow(Rounds.NextId(), Rounds.Text(160)));
        using var filter = new Dropdown(runtime, Filter);
        filter.FirstRender();
        if (opensMenu) filter.Open();
    }

    void Filter(string word) => rows.RemoveAll(row => !row.Summary.Contains(word));
}

static class App
{
    static readonly ScriptRuntime runtime = new();

    public static void Round()
    {
        for (int i = 0; i < 360; i++) new OrdersPage().Visit(runtime, opensMenu: i % 6 == 0);
    }
}
