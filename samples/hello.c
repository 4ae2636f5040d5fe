#include <gcscope/gc.h>
#include <stdio.h>

int main(void)
{
    if (gcs_init(NULL) != 0)
        return 1;
    char *greeting = NULL;
    for (int i = 1; i <= 1000000; i++) /* a gigabyte in all, and no free() */
        snprintf(greeting = gcs_new_bytes(1024), 1024, "Hello from allocation %d", i);
    puts(greeting);
}
