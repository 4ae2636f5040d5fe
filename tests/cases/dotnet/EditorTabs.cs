// Report: jiripolasek/EditorBar#96
// Bug: Each tab's view model subscribes to a static event, and never unsubscribes.
// Holder: Options.Saved
// Weight: LabelViewModel
// Cause: event | subscri | handler
namespace EditorTabs;

static class Options
{
    public static event EventHandler Saved;

    public static void Save() => Saved?.Invoke(null, EventArgs.Empty);
}

class LabelViewModel : IDisposable
{
    string breadcrumbs = Rounds.Text(3000);

    public LabelViewModel() => Options.Saved += Refresh;

    void Refresh(object sender, EventArgs arguments) => breadcrumbs = breadcrumbs.Trim();

    public void Dispose()
    {
        if (Rounds.Fixed) Options.Saved -= Refresh;
    }
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 500; i++) new LabelViewModel().Dispose();
        Options.Save();
    }
}
