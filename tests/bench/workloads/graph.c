/* A social graph under edits and queries: edges come and go at random old vertices, and each
 * query searches a neighbourhood with a queue and a set of its own. */
#include "tests/bench/workloads/workload.h"

#include <assert.h>

enum { VERTICES = 200000, DEGREE = 6, STEPS = 900000, STEPS_A_QUERY = 16, SET_SIZE = 64 };

struct vertex {
    struct edge *edges;
    uint64_t *profile;
    uint64_t id;
};

struct edge {
    struct edge *next;
    struct vertex *target;
    uint64_t weight;
};

struct visit {
    struct visit *next_queued, *next_in_bucket;
    struct vertex *vertex;
    uint64_t hops, distance;
};

static const gcs_type *vertex_type, *edge_type, *visit_type;
static void **vertices;
static size_t vertex_count;

static struct vertex *random_vertex(void)
{
    assert(vertex_count > 0);
    return vertices[next_random() % vertex_count];
}

static void renew_profile(struct vertex *vertex)
{
    GCS_STORE(vertex->profile, gcs_new_bytes((2 + next_random() % 14) * sizeof(uint64_t)));
    vertex->profile[0] = next_random();
}

static void follow_someone(struct vertex *vertex)
{
    struct edge *edge = gcs_new(edge_type);
    edge->weight = next_random() % 100;
    GCS_STORE(edge->target, random_vertex());
    GCS_STORE(edge->next, vertex->edges);
    GCS_STORE(vertex->edges, edge);
}

static void drop_an_edge(struct vertex *vertex)
{
    struct edge **link = &vertex->edges;
    for (uint64_t skip = next_random() % DEGREE; skip > 0; skip--)
        link = &(*link)->next;
    GCS_STORE(*link, (*link)->next);
}

/* Returns NULL if the vertex is in the set already. */
static struct visit *first_visit(void **set, struct vertex *vertex)
{
    void **bucket = &set[vertex->id % SET_SIZE];
    for (struct visit *known = *bucket; known; known = known->next_in_bucket)
        if (known->vertex == vertex)
            return NULL;
    struct visit *visit = gcs_new(visit_type);
    GCS_STORE(visit->vertex, vertex);
    GCS_STORE(visit->next_in_bucket, *bucket);
    GCS_STORE(*bucket, visit);
    return visit;
}

static uint64_t search_two_hops(struct vertex *start)
{
    void **set = gcs_new_refs(SET_SIZE);
    struct visit *last = first_visit(set, start);
    uint64_t total = start->profile[0];
    for (struct visit *visit = last; visit && visit->hops < 2; visit = visit->next_queued) {
        for (struct edge *edge = visit->vertex->edges; edge; edge = edge->next) {
            struct visit *found = first_visit(set, edge->target);
            if (!found)
                continue;
            found->hops = visit->hops + 1;
            found->distance = visit->distance + edge->weight;
            total += found->distance;
            GCS_STORE(last->next_queued, found);
            last = found;
        }
    }
    return total;
}

static void define_types(void)
{
    static const gcs_field vertex[] = { GCS_FIELD(struct vertex, edges),
                                        GCS_FIELD(struct vertex, profile) };
    static const gcs_field edge[] = { GCS_FIELD(struct edge, next),
                                      GCS_FIELD(struct edge, target) };
    static const gcs_field visit[] = { GCS_FIELD(struct visit, next_queued),
                                       GCS_FIELD(struct visit, next_in_bucket),
                                       GCS_FIELD(struct visit, vertex) };
    vertex_type = gcs_define_type("vertex", sizeof(struct vertex), vertex, 2);
    edge_type = gcs_define_type("edge", sizeof(struct edge), edge, 2);
    visit_type = gcs_define_type("visit", sizeof(struct visit), visit, 3);
}

int main(int argc, char **argv)
{
    int halvings = workload_start(argc, argv);
    define_types();
    gcs_add_root(&vertices, "vertices");
    vertex_count = VERTICES >> halvings;
    vertices = gcs_new_refs(vertex_count);
    for (size_t id = 0; id < vertex_count; id++) {
        struct vertex *vertex = gcs_new(vertex_type);
        vertex->id = id;
        renew_profile(vertex);
        GCS_STORE(vertices[id], vertex);
    }
    for (size_t i = 0; i < vertex_count * DEGREE; i++)
        follow_someone(vertices[i / DEGREE]);

    uint64_t checksum = 0;
    for (int step = 0; step < STEPS >> halvings; step++) {
        struct vertex *vertex = random_vertex();
        follow_someone(vertex);
        drop_an_edge(vertex);
        renew_profile(vertex);
        if (step % STEPS_A_QUERY == 0)
            checksum = checksum * 31 + search_two_hops(random_vertex());
    }
    return workload_finish("graph", checksum);
}
