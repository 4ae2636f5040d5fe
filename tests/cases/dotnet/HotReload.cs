// Report: unoplatform/uno#23706
// Bug: The host remembers a type from each collectible context, so none of them finishes unloading.
// Holder: App.knownTypes
// Cause: unload | load context | collectible
// Innocent: Plugin.assets
using System.Runtime.Loader;

namespace HotReload;

public class Plugin
{
    static readonly List<byte[]> assets = new();

    public Plugin()
    {
        for (int i = 0; i < 100; i++) assets.Add(Rounds.Bytes(8000));
    }
}

class PluginContext() : AssemblyLoadContext(isCollectible: true);

static class App
{
    static readonly HashSet<Type> knownTypes = new();

    static void Reload()
    {
        var context = new PluginContext();
        var assembly = context.LoadFromAssemblyPath(typeof(App).Assembly.Location);
        Type type = assembly.GetType("HotReload.Plugin");
        Activator.CreateInstance(type);
        knownTypes.Add(type);
        if (Rounds.Fixed) knownTypes.RemoveWhere(known => known.Assembly == assembly);
        context.Unload();
    }

    public static void Round()
    {
        for (int i = 0; i < 4; i++) Reload();
    }
}
