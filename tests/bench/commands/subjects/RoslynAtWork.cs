// RoslynAtWork PROJECTS SOURCE...: compiles that many projects of one source each and keeps them, as
// an editor does. Then it prints a line and waits for the end of its input.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

static class RoslynAtWork
{
    static readonly List<SemanticModel> models = new();

    static void Main(string[] arguments)
    {
        var framework = Directory.GetFiles(Path.GetDirectoryName(typeof(object).Assembly.Location), "System*.dll")
            .Select(path => MetadataReference.CreateFromFile(path)).ToList();
        for (int project = 0; project < int.Parse(arguments[0]); project++) {
            var tree = CSharpSyntaxTree.ParseText(File.ReadAllText(arguments[1 + project % (arguments.Length - 1)]));
            var compilation = CSharpCompilation.Create($"Project{project}", [tree], framework);
            compilation.Emit(Stream.Null);
            var model = compilation.GetSemanticModel(tree);
            foreach (var node in tree.GetRoot().DescendantNodes())
                model.GetOperation(node);
            models.Add(model);
        }
        GC.Collect();
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
