// A C++ library for the model-based test, which unwinds the test's own frames.
extern "C" {

void *plugin_root;

void plugin_throw()
{
    throw 1;
}

// Returns whether `call` threw.
bool plugin_catch(void (*call)(void *), void *argument)
{
    try {
        call(argument);
    } catch (int) {
        return true;
    }
    return false;
}
}
