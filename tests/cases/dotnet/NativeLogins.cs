// Report: realm/realm-dotnet#2867
// Bug: A GCHandle passes each operation to native code, and is not freed when the operation ends.
// Holder: strong handle | GCHandle | Login
// Weight: Login
// Cause: free | handle
using System.Runtime.InteropServices;

namespace NativeLogins;

class Login
{
    public byte[] Profile;
}

static class App
{
    static void OnNativeReply(IntPtr state)
    {
        GCHandle handle = GCHandle.FromIntPtr(state);
        ((Login)handle.Target).Profile = Rounds.Bytes(3000);
        if (Rounds.Fixed) handle.Free();
    }

    public static void Round()
    {
        for (int i = 0; i < 1000; i++)
            OnNativeReply(GCHandle.ToIntPtr(GCHandle.Alloc(new Login())));
    }
}
