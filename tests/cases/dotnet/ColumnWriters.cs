// Report: elastacloud/parquet-dotnet#426
// Bug: A cache's key overrides GetHashCode but not Equals, so the same key is added on every call.
// Holder: Serializer.compiled
// Weight: Accessor
// Cause: equal | identity | same key | duplicate key
namespace ColumnWriters;

class TypeKey(Type type, int column)
{
    readonly (Type, int) value = (type, column);

    public override int GetHashCode() => value.GetHashCode();

    public override bool Equals(object other) =>
        Rounds.Fixed ? other is TypeKey key && key.value == value : base.Equals(other);
}

record Accessor(byte[] Code);

static class Serializer
{
    static readonly ConcurrentDictionary<TypeKey, Accessor> compiled = new();

    public static Accessor For(Type type, int column) =>
        compiled.GetOrAdd(new TypeKey(type, column), _ => new Accessor(Rounds.Bytes(3000)));
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 1000; i++) Serializer.For(typeof(App), i % 20);
    }
}
