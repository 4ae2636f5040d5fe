/* scalars [FILE WITH_VALUES | --wait]: makes a heap with every kind of scalar field. Given two
 * names, it writes a snapshot without values and one with them. With --wait, it prints "ready" and
 * stays until its input ends. It compiles as C and as C++. */
#include <gcscope/gc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ACCOUNTS = 1000, LONG_TEXT = 300000 };
enum state { CLOSED = -1, OPEN = 1 };

struct point {
    float x;
    void *label;
};

struct line {
    int16_t weight;
    struct point points[];
};

struct name {
    uint32_t hash;
    char text[];
};

struct account {
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float ratio;
    double balance;
    bool active;
    enum state state;
    char tenant[8], full[4];
    unsigned char key[3];
    char undeclared[16];
    struct name *name;
    void *note, *raw, *line, *samples, *tagged, *foreign, *nothing;
};

#define DEFINE(label, bytes, element, purpose, ...)                              \
    ({                                                                           \
        static const gcs_field fields[] = { __VA_ARGS__ };                       \
        gcs_type_spec spec = {                                                   \
            sizeof spec, label,   bytes, fields, sizeof fields / sizeof *fields, \
            element,     purpose, NULL                                           \
        };                                                                       \
        gcs_define_type_from(&spec);                                             \
    })
#define SCALAR(member) GCS_SCALAR(struct account, member)
#define REFERENCE(member) GCS_FIELD(struct account, member)

static const gcs_type *account_type, *name_type, *line_type, *double_type;
static void **accounts;
static long outside;

static void define_types(void)
{
    account_type = DEFINE("account", sizeof(struct account), NULL, GCS_KIND_PLAIN, REFERENCE(name),
                          SCALAR(i8), SCALAR(u8), SCALAR(i16), SCALAR(u16), SCALAR(i32),
                          SCALAR(u32), SCALAR(i64), SCALAR(u64), SCALAR(ratio), SCALAR(balance),
                          SCALAR(active), SCALAR(state), SCALAR(tenant), SCALAR(full), SCALAR(key),
                          REFERENCE(note), REFERENCE(raw), REFERENCE(line), REFERENCE(samples),
                          REFERENCE(tagged), REFERENCE(foreign), REFERENCE(nothing));
    name_type = DEFINE("name", offsetof(struct name, text), gcs_byte_type(), GCS_KIND_STRING,
                       GCS_SCALAR(struct name, hash), GCS_TAIL(struct name, text));
    const gcs_type *point_type =
        DEFINE("point", sizeof(struct point), NULL, GCS_KIND_PLAIN, GCS_SCALAR(struct point, x),
               GCS_FIELD(struct point, label));
    line_type = DEFINE("line", offsetof(struct line, points), point_type, GCS_KIND_PLAIN,
                       GCS_SCALAR(struct line, weight), GCS_TAIL(struct line, points));
    double_type =
        DEFINE("double", sizeof(double), NULL, GCS_KIND_PLAIN, GCS_SCALAR_ELEMENT(double));
}

static struct account *new_account(int number)
{
    struct account *account = (struct account *)gcs_new(account_type);
    account->i32 = -number;
    snprintf(account->tenant, sizeof account->tenant, "tenant%u", (unsigned)number % 3);
    strcpy(account->undeclared, "UNDECLARED");
    char text[32];
    size_t length = snprintf(text, sizeof text, "SECRET-\xc3\xa9-%d", number);
    GCS_STORE(account->name, (struct name *)gcs_new_flexible(name_type, length));
    memcpy(account->name->text, text, length);
    account->name->hash = 77;
    return account;
}

static void fill(struct account *account)
{
    account->i8 = INT8_MIN;
    account->u8 = UINT8_MAX;
    account->i16 = INT16_MIN;
    account->u16 = UINT16_MAX;
    account->i32 = INT32_MIN;
    account->u32 = UINT32_MAX;
    account->i64 = -5000000000;
    account->u64 = UINT64_MAX;
    account->ratio = 0.1F;
    account->balance = -2.5;
    account->active = true;
    account->state = CLOSED;
    memset(account->full, 'f', sizeof account->full);
    memset(account->key, 0xfe, sizeof account->key);
    GCS_STORE(account->note, memset(gcs_new_bytes(LONG_TEXT + 10), 'n', LONG_TEXT));
    GCS_STORE(account->raw, memset(gcs_new_bytes(2), 1, 2));
    GCS_STORE(account->tagged, (void *)(uintptr_t)43);
    GCS_STORE(account->foreign, (void *)&outside);

    struct line *line = (struct line *)gcs_new_flexible(line_type, 2);
    line->weight = -3;
    line->points[1].x = 1.5F;
    GCS_STORE(line->points[1].label, (void *)account->name);
    GCS_STORE(account->line, (void *)line);
    double *samples = (double *)gcs_new_array(double_type, 3);
    samples[2] = 0.25;
    GCS_STORE(account->samples, (void *)samples);
}

int main(int argc, char **argv)
{
    if (gcs_init(NULL) != 0)
        return EXIT_FAILURE;
    define_types();
    gcs_add_root(&accounts, "accounts");
    accounts = gcs_new_refs(ACCOUNTS);
    for (int number = 0; number < ACCOUNTS; number++)
        GCS_STORE(accounts[number], (void *)new_account(number));
    fill((struct account *)accounts[0]);
    gcs_collect(2);

    void *only_on_stack = gcs_new_bytes(1 << 20);
    if (argc == 2) {
        puts("ready");
        fflush(stdout);
        while (getchar() != EOF)
            continue;
    }
    bool ok = argc < 3 || (gcs_snapshot(argv[1]) == 0 && gcs_snapshot_with_values(argv[2]) == 0);
    gcs_keep_alive(only_on_stack);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
