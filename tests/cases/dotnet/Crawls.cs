// Report: dotnet/corefx#23068
// Bug: A ConcurrentBag keeps its items in the thread that added them. An item refers back to the
//   bag, so a bag that is dropped without being cleared lives as long as that thread.
// Holder: Crawl.Pages | Page
// Weight: Page
// Cause: thread-local | thread static | ConcurrentBag
namespace Crawls;

record Page(Crawl Owner, string Html);

class Crawl
{
    public readonly ConcurrentBag<Page> Pages = new();

    public void Run()
    {
        for (int i = 0; i < 5; i++) Pages.Add(new Page(this, Rounds.Text(1500)));
        if (Rounds.Fixed) Pages.Clear();
    }
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 200; i++) new Crawl().Run();
    }
}
