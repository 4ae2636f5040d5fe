// Report: dotnet/diagnostics#1922
// Bug: Two classes have a static list of the same name and type. The smaller one grows.
// Holder: Billing._cache
// Weight: Byte[] | byte[]
// Innocent: Catalog._cache
// Dumps: several
namespace Invoices;

static class Catalog
{
    static readonly List<byte[]> _cache = new();

    public static void Load()
    {
        while (_cache.Count < 3500) _cache.Add(Rounds.Bytes(1000));
    }
}

static class Billing
{
    static readonly List<byte[]> _cache = new();

    public static void Bill()
    {
        if (Rounds.Fixed && _cache.Count == 100) _cache.RemoveAt(0);
        _cache.Add(Rounds.Bytes(1000));
    }
}

static class App
{
    public static void Round()
    {
        Catalog.Load();
        for (int i = 0; i < 1000; i++) Billing.Bill();
    }
}
