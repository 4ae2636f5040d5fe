/* The inspector names its session in an answer over HTTP, and then speaks JSON over a WebSocket
 * (RFC 6455). It never splits a message into several frames. */
#include "tracer/node/inspector.h"

#include <json.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HTTP_PATIENCE_S = 5, LONGEST_ANSWER = 1 << 20 };
enum { FRAME_FINAL = 0x80, FRAME_TEXT = 1, FRAME_MASKED = 0x80, FRAME_16 = 126, FRAME_64 = 127 };

static bool send_all(int fd, const void *bytes, size_t size)
{
    return send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_all(int fd, void *bytes, size_t size)
{
    return size == 0 || recv(fd, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

/* 0 seconds is for ever. */
static void set_patience(int fd, int seconds)
{
    struct timeval patience = { .tv_sec = seconds };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

/* Sends a request, and reads the answer up to and with `last_words`. NULL on failure. */
static char *ask(int fd, const char *path, const char *headers, const char *last_words)
{
    g_autofree char *request =
        g_strdup_printf("GET %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", path, headers);
    g_autoptr(GString) answer = g_string_new(NULL);
    size_t last_size = strlen(last_words);
    char byte;

    set_patience(fd, HTTP_PATIENCE_S);
    if (!send_all(fd, request, strlen(request)))
        return NULL;
    while (answer->len < LONGEST_ANSWER && receive_all(fd, &byte, 1)) {
        g_string_append_c(answer, byte);
        if (answer->len >= last_size && !strcmp(answer->str + answer->len - last_size, last_words))
            return g_string_free(g_steal_pointer(&answer), false);
    }
    return NULL;
}

static char *find_session_path(const struct listener *listener, pid_t pid)
{
    int fd = listener_connect(listener, pid);
    if (fd < 0)
        return NULL;
    g_autofree char *answer = ask(fd, "/json/list", "Connection: close\r\n",
                                  "\"webSocketDebuggerUrl\": \"ws://localhost");
    char path[sizeof "/01234567-0123-0123-0123-0123456789ab"] = "";
    bool is_known = answer && receive_all(fd, path, sizeof path - 1) && path[0] == '/' &&
                    g_uuid_string_is_valid(path + 1);

    close(fd);
    return is_known ? g_strdup(path) : NULL;
}

int inspector_connect(const struct listener *listener, pid_t pid)
{
    g_autofree char *path = find_session_path(listener, pid);
    int fd = path ? listener_connect(listener, pid) : -1;
    if (fd < 0)
        return -1;

    /* The key only guards against caching proxies, and there is none in between. */
    g_autofree char *answer = ask(fd, path,
                                  "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                                  "Sec-WebSocket-Key: Z2NzY29wZSBhdHRhY2hlcw==\r\n"
                                  "Sec-WebSocket-Version: 13\r\n",
                                  "\r\n\r\n");
    if (!answer || !g_str_has_prefix(answer, "HTTP/1.1 101")) {
        close(fd);
        return -1;
    }
    set_patience(fd, 0);
    return fd;
}

/* A client must mask what it sends, and a mask of zeros leaves the text as it is. */
static bool send_frame(int fd, const char *text)
{
    uint64_t size = strlen(text);
    unsigned size_bytes = size < FRAME_16 ? 0 : size <= UINT16_MAX ? 2 : 8;
    uint8_t head[2 + 8 + 4] = { FRAME_FINAL | FRAME_TEXT };

    head[1] = FRAME_MASKED | (size_bytes == 0 ? size : size_bytes == 2 ? FRAME_16 : FRAME_64);
    for (unsigned i = 0; i < size_bytes; i++)
        head[2 + i] = (uint8_t)(size >> 8 * (size_bytes - 1 - i));
    return send_all(fd, head, 2 + size_bytes + 4) && send_all(fd, text, size);
}

static json_object *receive_frame(int fd)
{
    uint8_t head[2], wide[8];
    if (!receive_all(fd, head, sizeof head) || head[0] != (FRAME_FINAL | FRAME_TEXT))
        return NULL;

    unsigned size_bytes = head[1] == FRAME_16 ? 2 : head[1] == FRAME_64 ? 8 : 0;
    uint64_t size = size_bytes ? 0 : head[1];
    if (!receive_all(fd, wide, size_bytes))
        return NULL;
    for (unsigned i = 0; i < size_bytes; i++)
        size = size << 8 | wide[i];
    g_autofree char *text = size <= LONGEST_ANSWER ? g_malloc0(size + 1) : NULL;
    return text && receive_all(fd, text, size) ? json_tokener_parse(text) : NULL;
}

/* What was thrown is described by its message, and then by its stack. */
static bool check_answer(json_object *answer, GError **error)
{
    json_object *problem;

    if (json_pointer_get(answer, "/result/exceptionDetails/exception/description", &problem) != 0 &&
        json_pointer_get(answer, "/error/message", &problem) != 0)
        return true;
    const char *text = problem ? json_object_get_string(problem) : "";
    if (strncmp(text, "Error: ", strlen("Error: ")) == 0)
        text = strchr(text, ' ') + 1;
    return TRACER_FAIL(error, "%.*s", (int)strcspn(text, "\n"), text);
}

bool inspector_evaluate(int session, const char *expression, GError **error)
{
    json_object *quoted = json_object_new_string(expression);
    g_autofree char *request =
        g_strdup_printf("{\"id\":1,\"method\":\"Runtime.evaluate\",\"params\":{\"expression\":%s,"
                        "\"includeCommandLineAPI\":true,\"silent\":true}}",
                        json_object_to_json_string(quoted));

    json_object_put(quoted);
    bool was_sent = send_frame(session, request);
    for (json_object *message; was_sent && (message = receive_frame(session));) {
        bool is_answer = json_object_object_get_ex(message, "id", NULL);
        bool ok = is_answer && check_answer(message, error);
        json_object_put(message);
        if (is_answer)
            return ok;
    }
    return TRACER_FAIL(error, "its inspector closed before it answered");
}
