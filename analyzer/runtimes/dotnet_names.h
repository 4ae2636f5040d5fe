/* How the names of .NET types differ from one source to another. */
#pragma once

/* Returns a new string in which the brackets are as C# has them. Turning the runtime's square
 * brackets into angle ones by rote, as the writers of a .gcdump do, gives "[]c" for the compiler's
 * "<>c" and "Cell<,>" for "Cell[,]". */
char *dotnet_mend_brackets(const char *type_name);

/* As `common_name` in struct runtime_description. */
char *dotnet_common_name(const char *type_name);
