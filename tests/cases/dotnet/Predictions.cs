// Report: dotnet/machinelearning#4914
// Bug: A list gains a weak reference for each child. It stays when the child is collected.
// Holder: HostEnvironment.children
// Cause: dead | collected | cleared | empty weak | no target | prune
// Wrong: hold them weakly
namespace Predictions;

class ChildHost;

class HostEnvironment
{
    readonly List<WeakReference<ChildHost>> children = new();

    public void Predict()
    {
        var child = new WeakReference<ChildHost>(new ChildHost());
        children.Add(child);
        if (Rounds.Fixed) children.Remove(child);
    }
}

static class App
{
    static readonly HostEnvironment environment = new();

    public static void Round()
    {
        for (int i = 0; i < 60_000; i++) environment.Predict();
    }
}
