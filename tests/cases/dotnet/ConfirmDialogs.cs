// Report: AvaloniaUI/Avalonia#12487
// Bug: A window's platform half joins a static list when it is constructed, and leaves it on the
//   close message. A window that is built but never shown gets no such message, and stays, with
//   its controls and view model, through the callbacks that the platform half has.
// Holder: instances | PlatformWindow.instances
// Weight: PlatformWindow | Window | Control | ReviewModel
namespace ConfirmDialogs;

class PlatformWindow
{
    static readonly List<PlatformWindow> instances = new();

    public Action<int, int> Resized;
    public Action Closed;

    public PlatformWindow()
    {
        if (!Rounds.Fixed) instances.Add(this);
    }

    public void Show()
    {
        if (Rounds.Fixed) instances.Add(this);
        Resized(640, 480);
    }

    public void ReceiveCloseMessage()
    {
        instances.Remove(this);
        Closed();
    }
}

class Control
{
    public readonly List<Control> Children = new();
    public Control Parent;
    public object DataContext;
    public int Width, Height;
}

class Window : Control
{
    readonly PlatformWindow platform = new();

    public Window(ReviewModel model)
    {
        DataContext = model;
        foreach (string line in model.Lines)
            Children.Add(new Control { Parent = this, DataContext = line });
        platform.Resized = (width, height) => (Width, Height) = (width, height);
        platform.Closed = () => Children.Clear();
    }

    public void ShowDialog()
    {
        platform.Show();
        platform.ReceiveCloseMessage();
    }
}

class ReviewModel(bool needsAnswer)
{
    public readonly string[] Lines = [.. Enumerable.Range(0, 30).Select(_ => Rounds.Text(80))];
    public bool NeedsAnswer => needsAnswer;
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 360; i++)
        {
            var model = new ReviewModel(needsAnswer: i % 3 == 0);
            var dialog = new Window(model);
            if (model.NeedsAnswer) dialog.ShowDialog();
        }
    }
}
