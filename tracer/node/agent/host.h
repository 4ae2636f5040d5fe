/* The functions of Node and V8 that the agent calls, declared for C.
 *
 * One agent serves every release of Node, so it cannot be compiled against the headers of one. It
 * uses Node-API, whose binary interface is stable, and some of V8's public C++ methods, by their
 * linker names. Those are weak, so that a build which lacks one is refused and not crashed. The
 * structs repeat the layouts in v8-statistics.h and v8-profiler.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOST(symbol) __asm__(symbol) __attribute__((weak))

/* ---- Node-API. Each function returns 0 if it succeeds. ---- */

typedef struct napi_env_ *napi_env;
typedef struct napi_value_ *napi_value; /* the same bits as a v8::Local */
typedef napi_value napi_callback(napi_env env, void *call);

int napi_open_handle_scope(napi_env env, void **scope);
int napi_close_handle_scope(napi_env env, void *scope);
int napi_get_cb_info(napi_env env, void *call, size_t *count, napi_value *arguments,
                     napi_value *receiver, void **data);
int napi_create_function(napi_env env, const char *name, size_t length, napi_callback *function,
                         void *data, napi_value *result);
int napi_call_function(napi_env env, napi_value receiver, napi_value function, size_t count,
                       const napi_value *arguments, napi_value *result);
int napi_get_named_property(napi_env env, napi_value object, const char *name, napi_value *result);
int napi_set_named_property(napi_env env, napi_value object, const char *name, napi_value value);
int napi_get_value_int64(napi_env env, napi_value value, int64_t *result);
int napi_get_value_string_utf8(napi_env env, napi_value value, char *text, size_t room,
                               size_t *length);
int napi_create_int32(napi_env env, int32_t value, napi_value *result);
int napi_create_reference(napi_env env, napi_value value, uint32_t count, void **reference);
int napi_get_reference_value(napi_env env, void *reference, napi_value *result);
int napi_delete_reference(napi_env env, void *reference);
int napi_add_env_cleanup_hook(napi_env env, void (*hook)(void *), void *argument);
int napi_remove_env_cleanup_hook(napi_env env, void (*hook)(void *), void *argument);
int napi_get_and_clear_last_exception(napi_env env, napi_value *result);
int napi_throw_error(napi_env env, const char *code, const char *message);

/* ---- Node ---- */

void *node_environment_of(void *context)
    HOST("_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE");

/* Any thread may call this. The environment's own thread then runs the functions in order, whether
 * it is busy with JavaScript or waits in its event loop. */
void node_interrupt(void *environment, void (*function)(void *), void *argument)
    HOST("_ZN4node16RequestInterruptEPNS_11EnvironmentEPFvPvES2_");

/* ---- V8's heap ---- */

void *v8_current_isolate(void) HOST("_ZN2v87Isolate10GetCurrentEv");
void *v8_current_context(void *isolate) HOST("_ZN2v87Isolate17GetCurrentContextEv");

/* JavaScript may run in an interrupt only within such a scope, which the inspector opens too. */
struct v8_script_permit {
    void *members[8];
};

void v8_permit_scripts(struct v8_script_permit *permit, void *isolate)
    HOST("_ZN2v87Isolate29AllowJavascriptExecutionScopeC1EPS0_");
void v8_end_permit(struct v8_script_permit *permit)
    HOST("_ZN2v87Isolate29AllowJavascriptExecutionScopeD1Ev");

typedef void v8_gc_callback(void *isolate, unsigned type, unsigned flags);
#define GC_CALLBACK "EPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEE"

void v8_add_prologue(void *isolate, v8_gc_callback *callback, unsigned types)
    HOST("_ZN2v87Isolate21AddGCPrologueCallback" GC_CALLBACK "S2_");
void v8_add_epilogue(void *isolate, v8_gc_callback *callback, unsigned types)
    HOST("_ZN2v87Isolate21AddGCEpilogueCallback" GC_CALLBACK "S2_");
void v8_remove_prologue(void *isolate, v8_gc_callback *callback)
    HOST("_ZN2v87Isolate24RemoveGCPrologueCallback" GC_CALLBACK);
void v8_remove_epilogue(void *isolate, v8_gc_callback *callback)
    HOST("_ZN2v87Isolate24RemoveGCEpilogueCallback" GC_CALLBACK);

/* V8 adds members to the ends of these two, so each has room to spare. */
struct v8_heap_statistics {
    size_t total, executable, physical, available, used, limit, malloced, external;
    size_t later_members[56];
};

struct v8_space_statistics {
    const char *name;
    size_t committed, used;
    size_t later_members[29];
};

void v8_heap_statistics(void *isolate, struct v8_heap_statistics *statistics)
    HOST("_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE");

/* False once the index is past the last space. */
bool v8_space_statistics(void *isolate, struct v8_space_statistics *statistics, size_t index)
    HOST("_ZN2v87Isolate22GetHeapSpaceStatisticsEPNS_19HeapSpaceStatisticsEm");

/* ---- V8's CPU profiler ---- */

enum { V8_STANDARD_NAMING = 0, V8_EAGER_LOGGING = 1 };

void *v8_new_cpu_profiler(void *isolate, int naming, int logging)
    HOST("_ZN2v811CpuProfiler3NewEPNS_7IsolateENS_22CpuProfilingNamingModeENS_"
         "23CpuProfilingLoggingModeE");
void v8_dispose_cpu_profiler(void *profiler) HOST("_ZN2v811CpuProfiler7DisposeEv");

/* ---- V8's sampler of allocations ---- */

/* The releases of V8 that can keep the samples of dead objects, and are known to have the layouts
 * below. These structs hold pointers, so an unknown release is not tried. */
enum { V8_FIRST_WITH_SAMPLER = 11, V8_LAST_WITH_SAMPLER = 14 };
enum { V8_KEEP_DEAD_SAMPLES = 2 | 4 };

struct v8_allocation {
    size_t bytes;
    unsigned objects;
};

struct v8_call {
    napi_value function, script;
    int script_id, position, line, column;
    uint32_t id;
    struct v8_call **callees, **callees_end, **callees_room; /* a std::vector */
    struct v8_allocation *allocations, *allocations_end, *allocations_room;
};

struct v8_profile {
    const struct v8_profile_methods {
        struct v8_call *(*root)(struct v8_profile *);
        void *samples, *destroy;
        void (*destroy_and_free)(struct v8_profile *);
    } * methods;
};

void *v8_heap_profiler(void *isolate) HOST("_ZN2v87Isolate15GetHeapProfilerEv");

/* False if it is running already. */
bool v8_start_sampler(void *profiler, uint64_t interval_bytes, int depth, unsigned flags)
    HOST("_ZN2v812HeapProfiler25StartSamplingHeapProfilerEmiNS0_13SamplingFlagsE");
void v8_stop_sampler(void *profiler) HOST("_ZN2v812HeapProfiler24StopSamplingHeapProfilerEv");

/* NULL unless the sampler is running. */
struct v8_profile *v8_sampled_profile(void *profiler)
    HOST("_ZN2v812HeapProfiler20GetAllocationProfileEv");
