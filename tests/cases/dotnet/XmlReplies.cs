// Report: dotnet/runtime#95369
// Bug: This constructor of XmlSerializer generates an assembly each time, and none is unloaded.
//   Most of the cost is outside the heap, and no object of the program's is on the path.
// Holder: XmlSerializer | Api.Reply | RuntimeAssemblyBuilder | AssemblyBuilder | RuntimeAssembly
//   | RuntimeModule
// Cause: generated assembl | dynamic assembl | an assembly | assemblies
// Symptom: More than 1,000 assemblies
using System.IO;
using System.Xml.Serialization;

namespace XmlReplies;

public class Order
{
    public int Id;
    public string Name;
}

static class Api
{
    static XmlSerializer shared;

    static XmlSerializer Create() => new(typeof(Order), new XmlRootAttribute("order"));

    public static void Reply()
    {
        XmlSerializer serializer = Rounds.Fixed ? shared ??= Create() : Create();
        serializer.Serialize(TextWriter.Null, new Order { Id = Rounds.NextId(), Name = "Tea" });
    }
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 400; i++) Api.Reply();
        if (AppDomain.CurrentDomain.GetAssemblies().Length > 1000)
            Console.WriteLine("More than 1,000 assemblies are loaded.");
    }
}
