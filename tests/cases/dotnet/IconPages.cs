// Report: dotnet/maui#36273
// Bug: A shape subscribes to changes of the geometry that it is given. The geometry is a shared
//   resource, so it keeps every shape that used it, and through each shape's parents its page.
// Holder: Changed | Geometry.Changed
// Weight: PathShape | DetailsPage | Layout | Label | String
// Cause: event | subscri | unsubscri | handler | -= | listener
namespace IconPages;

class Geometry(string figures)
{
    public event Action Changed;

    public string Figures { get => figures; set { figures = value; Changed?.Invoke(); } }
}

class Element
{
    public Element Parent;
}

class Layout : Element
{
    readonly List<Element> children = new();

    public void Add(Element child)
    {
        child.Parent = this;
        children.Add(child);
    }
}

class Label : Element
{
    public string Text;
}

class PathShape : Element
{
    readonly Geometry data;
    readonly Action handler;
    public bool NeedsRedraw;

    public PathShape(Geometry geometry)
    {
        data = geometry;
        handler = Rounds.Fixed ? WeakProxy(new(this)) : Invalidate;
        data.Changed += handler;
        if (!Rounds.Fixed) GC.SuppressFinalize(this);
    }

    ~PathShape() => data.Changed -= handler;

    static Action WeakProxy(WeakReference<PathShape> target) =>
        () => { if (target.TryGetTarget(out var shape)) shape.Invalidate(); };

    void Invalidate() => NeedsRedraw = true;
}

class DetailsPage : Layout;

static class App
{
    static readonly Dictionary<string, Geometry> resources = new() { ["back"] = new("M8 0L0 8") };
    static DetailsPage current;

    public static void Round()
    {
        for (int i = 0; i < 200; i++)
        {
            var toolbar = new Layout();
            toolbar.Add(new PathShape(resources["back"]));
            current = new DetailsPage();
            current.Add(toolbar);
            for (int row = 0; row < 25; row++) current.Add(new Label { Text = Rounds.Text(200) });
        }
    }
}
