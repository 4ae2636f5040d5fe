/* A splay tree of sessions, each with a small tree of attributes. Every operation rotates old
 * nodes, and a session lives until it is picked at random. */
#include "tests/bench/workloads/workload.h"

#include <string.h>

enum { SESSIONS = 40000, OPERATIONS = 600000, ATTRIBUTE_DEPTH = 3, COUNTERS = 6 };

struct attribute {
    struct attribute *left, *right;
    char *label;
    int32_t *counters;
};

struct session {
    struct session *left, *right;
    struct attribute *attributes;
    uint64_t key;
};

static const gcs_type *attribute_type, *session_type;
static struct session *root;

static struct attribute *new_attributes(int depth, uint64_t key)
{
    struct attribute *attribute = gcs_new(attribute_type);
    if (depth > 0) {
        GCS_STORE(attribute->left, new_attributes(depth - 1, key * 2));
        GCS_STORE(attribute->right, new_attributes(depth - 1, key * 2 + 1));
        return attribute;
    }
    size_t length = 8 + key % 16;
    GCS_STORE(attribute->label, memset(gcs_new_bytes(length + 1), 'a' + key % 26, length));
    GCS_STORE(attribute->counters, gcs_new_bytes(COUNTERS * sizeof(int32_t)));
    attribute->counters[key % COUNTERS] = (int32_t)(key & 0xffff);
    return attribute;
}

/* Reads the one leaf that the bits of `path` lead to. */
static uint64_t read_attribute(const struct attribute *attribute, uint64_t path)
{
    for (; attribute->left; path >>= 1)
        attribute = path & 1 ? attribute->right : attribute->left;
    return strlen(attribute->label) + attribute->counters[path % COUNTERS];
}

/* Top-down: brings the session with `key`, or a neighbour, to the top. */
static struct session *splay(struct session *top, uint64_t key)
{
    struct session sides = { 0 }, *smaller = &sides, *larger = &sides;
    while (key != top->key) {
        if (key < top->key) {
            struct session *child = top->left;
            if (child && key < child->key) {
                GCS_STORE(top->left, child->right);
                GCS_STORE(child->right, top);
                top = child;
            }
            if (!top->left)
                break;
            GCS_STORE(larger->left, top);
            larger = top;
            top = top->left;
        } else {
            struct session *child = top->right;
            if (child && key > child->key) {
                GCS_STORE(top->right, child->left);
                GCS_STORE(child->left, top);
                top = child;
            }
            if (!top->right)
                break;
            GCS_STORE(smaller->right, top);
            smaller = top;
            top = top->right;
        }
    }
    GCS_STORE(smaller->right, top->left);
    GCS_STORE(larger->left, top->right);
    GCS_STORE(top->left, sides.right);
    GCS_STORE(top->right, sides.left);
    return top;
}

static void open_session(uint64_t key)
{
    struct session *session = gcs_new(session_type);
    session->key = key;
    GCS_STORE(session->attributes, new_attributes(ATTRIBUTE_DEPTH, key));
    if (root) {
        root = splay(root, key);
        if (key < root->key) {
            GCS_STORE(session->left, root->left);
            GCS_STORE(session->right, root);
            GCS_STORE(root->left, NULL);
        } else {
            GCS_STORE(session->right, root->right);
            GCS_STORE(session->left, root);
            GCS_STORE(root->right, NULL);
        }
    }
    root = session;
}

static uint64_t close_session_near(uint64_t key)
{
    struct session *closed = splay(root, key);
    if (closed->left) {
        root = splay(closed->left, closed->key);
        GCS_STORE(root->right, closed->right);
    } else {
        root = closed->right;
    }
    return closed->key + read_attribute(closed->attributes, key);
}

int main(int argc, char **argv)
{
    static const gcs_field attribute[] = {
        GCS_FIELD(struct attribute, left),
        GCS_FIELD(struct attribute, right),
        GCS_FIELD(struct attribute, label),
        GCS_FIELD(struct attribute, counters),
    };
    static const gcs_field session[] = {
        GCS_FIELD(struct session, left),
        GCS_FIELD(struct session, right),
        GCS_FIELD(struct session, attributes),
    };
    int halvings = workload_start(argc, argv);
    attribute_type = gcs_define_type("attribute", sizeof(struct attribute), attribute, 4);
    session_type = gcs_define_type("session", sizeof(struct session), session, 3);
    gcs_add_root(&root, "root");

    for (int i = 0; i < SESSIONS >> halvings; i++)
        open_session(next_random());
    uint64_t checksum = 0;
    for (int i = 0; i < OPERATIONS >> halvings; i++) {
        open_session(next_random());
        checksum = checksum * 31 + close_session_near(next_random());
    }
    return workload_finish("splay", checksum);
}
