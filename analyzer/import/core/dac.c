/* Loads the runtime's reader, and serves it the core's memory and registers. */
#include "analyzer/import/core/dac.h"

#include <dlfcn.h>
#include <sys/time.h>
#include <sys/user.h>
#include <unistd.h>

#include "analyzer/import/core/confinement.h"

#define CALL_CPU_SECONDS 10
#define CALL_WALL_SECONDS 300
#define MOST_NAME_UNITS 16384

#define COM_FAILED ((int32_t)0x80004005)
#define COM_NO_INTERFACE ((int32_t)0x80004002)
#define COM_NOT_IMPLEMENTED ((int32_t)0x80004001)

/* Our ICLRDataTarget, as clrdata.idl defines it. */
struct target {
    struct com_object object;
    struct dac *dac;
    uint64_t runtime_address;
};

static void set_timers(int cpu_seconds, int wall_seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = cpu_seconds }, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_sec = wall_seconds }, NULL);
}

static int64_t timers_started_us;

/* Starting the timers costs more than most calls do, so it is done once a second. */
static void keep_alive(void)
{
    int64_t now_us = g_get_monotonic_time();
    if (timers_started_us && now_us - timers_started_us < G_USEC_PER_SEC)
        return;
    timers_started_us = now_us;
    set_timers(CALL_CPU_SECONDS, CALL_WALL_SECONDS);
}

void dac_rest(void)
{
    timers_started_us = 0;
    set_timers(0, 0);
}

int32_t dac_call(struct com_object *object, unsigned position, const uintptr_t *words)
{
    typedef int32_t function(struct com_object *, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                             uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                             uintptr_t);
    if (!object)
        return COM_NO_INTERFACE;
    keep_alive();
    return ((function *)object->functions[position])(object, words[0], words[1], words[2], words[3],
                                                     words[4], words[5], words[6], words[7],
                                                     words[8], words[9], words[10]);
}

struct com_object *dac_interface(struct com_object *object, struct com_id id)
{
    struct com_object *other = NULL;
    return DAC_CALL(object, COM_QUERY_INTERFACE, &id, &other) ? other : NULL;
}

void dac_release(struct com_object *object)
{
    DAC_STATUS(object, COM_RELEASE, 0);
}

char *dac_name(struct dac *dac, unsigned position, uint64_t address)
{
    char16_t units[MOST_NAME_UNITS];
    uint32_t needed = 0;
    units[0] = units[MOST_NAME_UNITS - 1] = 0;
    return DAC_CALL(dac->sos, position, address, MOST_NAME_UNITS - 1, units, &needed) && units[0]
               ? g_utf16_to_utf8(units, -1, NULL, NULL, NULL)
               : NULL;
}

#ifdef __aarch64__
#define MACHINE_TYPE 0xaa64

static void fill_context(const struct user_regs_struct *from, struct dac_context *context)
{
    enum { HAS_CONTROL_AND_INTEGERS = 0x400003 };
    context->words[0] = HAS_CONTROL_AND_INTEGERS | from->pstate << 32;
    memcpy(&context->words[CONTEXT_FIRST_REGISTER], from->regs, sizeof from->regs);
    context->words[CONTEXT_SP] = from->sp;
    context->words[CONTEXT_IP] = from->pc;
}
#else
#define MACHINE_TYPE 0x8664

static void fill_context(const struct user_regs_struct *from, struct dac_context *context)
{
    enum { FLAGS_WORD = 6, HAS_CONTROL_AND_INTEGERS = 0x100003 };
    const uint64_t in_order[] = { from->rax, from->rcx, from->rdx, from->rbx, from->rsp, from->rbp,
                                  from->rsi, from->rdi, from->r8,  from->r9,  from->r10, from->r11,
                                  from->r12, from->r13, from->r14, from->r15, from->rip };
    context->words[FLAGS_WORD] = HAS_CONTROL_AND_INTEGERS;
    memcpy(&context->words[CONTEXT_FIRST_REGISTER], in_order, sizeof in_order);
}
#endif

bool dac_context_of(const struct core *core, uint32_t thread_id, struct dac_context *context)
{
    const struct core_thread *thread =
        g_hash_table_lookup(core->threads, GUINT_TO_POINTER(thread_id));
    struct user_regs_struct registers;
    if (!thread)
        return false;
    memcpy(&registers, thread->registers, sizeof registers);
    *context = (struct dac_context){ 0 };
    fill_context(&registers, context);
    return true;
}

static int32_t query_interface(struct target *target, const struct com_id *id, void **result)
{
    *result = memcmp(id, &(struct com_id)ID_DATA_TARGET, sizeof *id) == 0 ? target : NULL;
    return *result ? 0 : COM_NO_INTERFACE;
}

/* The target lasts as long as the process, so its references need no counting. */
static uint32_t count_reference(struct target *target G_GNUC_UNUSED)
{
    return 1;
}

static int32_t get_machine_type(struct target *target G_GNUC_UNUSED, uint32_t *type)
{
    *type = MACHINE_TYPE;
    return 0;
}

static int32_t get_pointer_size(struct target *target G_GNUC_UNUSED, uint32_t *bytes)
{
    *bytes = CLR_WORD_BYTES;
    return 0;
}

/* The library asks only for the runtime's own image. */
static int32_t get_image_base(struct target *target, const char16_t *name G_GNUC_UNUSED,
                              uint64_t *address)
{
    *address = target->runtime_address;
    return 0;
}

static int32_t read_virtual(struct target *target, uint64_t address, void *buffer, uint32_t bytes,
                            uint32_t *done)
{
    struct dac *dac = target->dac;
    *done = mapped_files_read(dac->files, address, buffer, bytes);
    if (bytes == sizeof(uint32_t) && dac->numbers_read)
        g_array_append_val(dac->numbers_read, address);
    if (bytes == sizeof(uint32_t) && dac->overlay_address == address)
        memcpy(buffer, &dac->overlay_number, bytes);
    return *done > 0 || bytes == 0 ? 0 : COM_FAILED;
}

static int32_t get_thread_context(struct target *target, uint32_t thread_id,
                                  uint32_t flags G_GNUC_UNUSED, uint32_t bytes, void *buffer)
{
    struct dac_context context;
    if (!dac_context_of(target->dac->core, thread_id, &context))
        return COM_FAILED;
    memcpy(buffer, &context, MIN(bytes, CONTEXT_BYTES));
    return 0;
}

static int32_t decline(void)
{
    return COM_NOT_IMPLEMENTED;
}

static struct target *target_new(struct dac *dac, uint64_t runtime_address)
{
    typedef void (*entry)(void);
    static const entry functions[] = {
        (entry)query_interface,
        (entry)count_reference,
        (entry)count_reference,
        (entry)get_machine_type,
        (entry)get_pointer_size,
        (entry)get_image_base,
        (entry)read_virtual,
        (entry)decline, /* WriteVirtual */
        (entry)decline, /* GetTLSValue */
        (entry)decline, /* SetTLSValue */
        (entry)decline, /* GetCurrentThreadID */
        (entry)get_thread_context,
        (entry)decline, /* SetThreadContext */
        (entry)decline, /* Request */
    };
    struct target target = { { functions }, dac, runtime_address };
    return g_memdup2(&target, sizeof target);
}

static void *load(struct dac *dac, const struct clr_installation *installation, const char *path,
                  GError **error)
{
    if (installation->is_untrusted) {
        mapped_files_open_all(dac->files);
        return load_confined(path, error);
    }
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        FAIL(error, "cannot load .NET's own reader: %s", dlerror());
    return library;
}

static bool start(struct dac *dac, const struct clr_installation *installation, GError **error)
{
    enum { PROCESS_ATTACH = 1 };
    g_autofree char *path = g_build_filename(installation->folder, CLR_READER_LIBRARY, NULL);
    keep_alive();
    void *library = load(dac, installation, path, error);
    if (!library)
        return false;

    int (*attach)(void *, uint32_t, void *) = dlsym(library, "DllMain");
    int32_t (*create)(const struct com_id *, struct target *, struct com_object **) =
        dlsym(library, "CLRDataCreateInstance");
    if (!attach || !create || !attach(library, PROCESS_ATTACH, NULL))
        return FAIL(error, "%s is not .NET's own reader, or does not start", path);

    int32_t status = create(&(struct com_id)ID_PROCESS, target_new(dac, installation->base_address),
                            &dac->process);
    return status >= 0 ||
           FAIL(error, "the runtime's own data is missing from the core, or damaged (error 0x%x)",
                (unsigned)status);
}

struct dac *dac_open(const struct core *core, const struct clr_installation *installation,
                     GError **error)
{
    static struct dac dac; /* the library can be started only once in a process */
    dac.core = core;
    dac.files = mapped_files_new(core, installation->folder);
    dac.metadata = g_hash_table_new(NULL, NULL);
    dac.method_names = g_hash_table_new(NULL, NULL);
    if (!start(&dac, installation, error))
        return NULL;

    dac.sos = dac_interface(dac.process, (struct com_id)ID_SOS);
    dac.sos6 = dac_interface(dac.process, (struct com_id)ID_SOS_6);
    dac.sos8 = dac_interface(dac.process, (struct com_id)ID_SOS_8);
    dac.sos12 = dac_interface(dac.process, (struct com_id)ID_SOS_12);
    dac.sos13 = dac_interface(dac.process, (struct com_id)ID_SOS_13);
    dac.sos14 = dac_interface(dac.process, (struct com_id)ID_SOS_14);
    if (!dac.sos13) {
        FAIL(error, "the core is of a .NET before 8, which gcscope does not read");
        return NULL;
    }
    DAC_STATUS(dac.sos, SOS_GET_USEFUL_GLOBALS, &dac.globals);
    return &dac;
}
