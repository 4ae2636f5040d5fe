/* Against empty.c, shows what loading the library and gcs_init cost. */
#include <gcscope/gc.h>

int main(void)
{
    return gcs_init(NULL) != 0;
}
