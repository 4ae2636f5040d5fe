// The usual leaks of an ASP.NET Core application. It prints "ready" and waits for a line twice.
using System;
using System.Threading;
using Microsoft.Extensions.Caching.Memory;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Options;
using Microsoft.Extensions.Primitives;

class Job
{
    readonly byte[] data = new byte[8000];

    public Job() => Random.Shared.NextBytes(data);
    public void Run() { }
}

class Quote : Job { }
class Reloader : Job { }
class Request : Job { }
class Settings { }

class Exporter : Job, IDisposable
{
    public void Dispose() { }
}

class Pricing : Job
{
    public Pricing(IOptionsMonitor<Settings> monitor) => monitor.OnChange(_ => Run());
}

static class Hosted
{
    static void Step(IServiceProvider services)
    {
        string name = Guid.NewGuid().ToString();
        services.GetService<Exporter>();
        services.GetService<Pricing>();
        services.GetService<IMemoryCache>().Set(name, new Quote());
        services.GetService<ILoggerFactory>().CreateLogger(name.PadRight(4000));
        services.GetService<System.Net.Http.IHttpClientFactory>().CreateClient(name.PadRight(4000));
        ChangeToken.OnChange(services.GetService<IConfiguration>().GetReloadToken, new Reloader().Run);
        CancellationTokenSource.CreateLinkedTokenSource(services.GetService<IHostApplicationLifetime>().ApplicationStopping)
            .Token.Register(new Request().Run);
    }

    static void Main()
    {
        var builder = Host.CreateApplicationBuilder();
        builder.Logging.ClearProviders();
        builder.Services.AddHttpClient().AddMemoryCache().AddTransient<Exporter>().AddTransient<Pricing>();
        using var host = builder.Build();
        host.Start();
        foreach (int count in new[] { 200, 600 })
        {
            for (int i = 0; i < count; i++)
                Step(host.Services);
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
