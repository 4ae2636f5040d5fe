/* The baseline for init.c. */
int main(void)
{
    return 0;
}
