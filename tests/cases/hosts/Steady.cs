// The 8 MB that a healthy service needs. Some of it looks like a leak, but none of it grows.
static class Steady
{
    record Product(int Id, string Name, byte[] Thumbnail);
    record Visit(int Id, string Address);

    static readonly Dictionary<int, Product> products = new();
    static readonly ConcurrentDictionary<string, string> translations = new();
    static readonly Queue<Visit> recentVisits = new();
    static readonly List<Func<string>> routes = new();

    public static void Load()
    {
        for (int id = 0; id < 1500; id++)
        {
            products[id] = new Product(id, Rounds.Text(24), Rounds.Bytes(1900));
            translations[Rounds.Text(24)] = Rounds.Text(700);
            recentVisits.Enqueue(new Visit(id, Rounds.Text(600)));
        }
        for (int i = 0; i < 40; i++)
        {
            string template = Rounds.Text(15_000);
            routes.Add(() => template);
        }
    }
}
