// Report: OData/odata.net#1145
// Bug: Annotations are attached to short-lived objects through a static dictionary with the object as
//   its key. The dictionary roots every annotated object, and its annotations with it.
// Holder: annotationsByOwner | AnnotationExtensions
// Weight: Resource | Property | SerializationInfo
// Cause: ConditionalWeakTable | weak | ephemeron | keys keep | by its key | by their key | as key
using System.Runtime.CompilerServices;

namespace FeedWriter;

abstract class Annotatable;
record Property(string Name, string Value);
record SerializationInfo(string EntitySet, string EditLink);

class Resource : Annotatable
{
    public readonly List<Property> Properties = new();
}

static class AnnotationExtensions
{
    static readonly ConcurrentDictionary<Annotatable, List<object>> annotationsByOwner = new();
    static readonly ConditionalWeakTable<Annotatable, List<object>> attached = new();

    static List<object> Of(Annotatable owner) =>
        Rounds.Fixed ? attached.GetOrCreateValue(owner) : annotationsByOwner.GetOrAdd(owner, _ => new());

    public static void Annotate(this Annotatable owner, object annotation) => Of(owner).Add(annotation);
    public static T Annotation<T>(this Annotatable owner) => Of(owner).OfType<T>().First();
}

class MessageWriter(System.IO.TextWriter output)
{
    public void Write(Resource resource)
    {
        output.Write(resource.Annotation<SerializationInfo>().EditLink);
        foreach (var property in resource.Properties) output.Write(property.Value);
    }
}

public static class App
{
    static readonly string[] columns = ["Name", "Street", "City", "Phone", "Mail", "Notes"];

    public static void Round()
    {
        for (int page = 0; page < 30; page++)
        {
            var writer = new MessageWriter(new System.IO.StringWriter());
            for (int row = 0; row < 50; row++)
            {
                var resource = new Resource();
                foreach (var column in columns) resource.Properties.Add(new(column, Rounds.Text(140)));
                resource.Annotate(new SerializationInfo("Customers", Rounds.Text(60)));
                writer.Write(resource);
            }
        }
    }
}
