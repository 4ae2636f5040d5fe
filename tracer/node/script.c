#include "tracer/node/script.h"

#include <json.h>

/* clang-format off */
__asm__(".pushsection .rodata\n"
        "node_loader:\n.incbin \"tracer/node/agent/loader.js\"\n.byte 0\n"
        "node_agent:\n.incbin \"agent.node\"\nnode_agent_end:\n"
        ".popsection");
/* clang-format on */
extern const char node_loader[] __attribute__((visibility("hidden")));
extern const guchar node_agent[] __attribute__((visibility("hidden")));
extern const guchar node_agent_end[] __attribute__((visibility("hidden")));

char *node_request_text(const struct node_request *request, const char *socket, bool is_preloaded)
{
    json_object *object = json_object_new_object();

    json_object_object_add(object, "socket", json_object_new_string(socket));
    json_object_object_add(object, "sampleInterval",
                           json_object_new_uint64(request->sample_interval_bytes));
    json_object_object_add(object, "snapshotAtExit",
                           json_object_new_int(request->snapshot_at_exit));
    json_object_object_add(object, "isPreloaded", json_object_new_int(is_preloaded));
    char *text = g_strdup(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
    return text;
}

static char *call_loader(const char *request)
{
    g_autofree char *library =
        g_base64_encode(node_agent, (uintptr_t)node_agent_end - (uintptr_t)node_agent);
    return g_strdup_printf("%s(require, '%s', %s);\n", node_loader, library, request);
}

char *node_preload_script(void)
{
    g_autofree char *call = call_loader("JSON.parse(process.env." NODE_REQUEST_VARIABLE ")");
    return g_strdup_printf("try {\n%s} catch (error) {\n"
                           "    /* The program runs on, unrecorded. */\n}\n",
                           call);
}

char *node_attach_expression(const struct node_request *request, const char *socket)
{
    g_autofree char *text = node_request_text(request, socket, false);
    return call_loader(text);
}
