/* A discrete-event simulation of a network. Events wait in a binary heap, and a packet gathers a
 * list of its hops until it arrives. Most delays are short, but a few are timeouts. */
#include "tests/bench/workloads/workload.h"

enum { PACKETS = 30000, EVENTS = 4000000, ROUTERS = 1000, MEAN_HOPS = 8, TIMEOUT_ONE_IN = 50 };

struct router {
    uint64_t forwarded, bytes;
};

struct hop {
    struct hop *previous;
    struct router *router;
    uint64_t time;
};

struct packet {
    struct hop *route;
    unsigned char *payload;
    size_t length;
};

struct event {
    struct packet *packet;
    uint64_t time;
};

static const gcs_type *router_type, *hop_type, *packet_type, *event_type;
static void **routers, **agenda;
static size_t agenda_count;

static uint64_t time_at(size_t place)
{
    return ((const struct event *)agenda[place])->time;
}

static void schedule(struct packet *packet, uint64_t now)
{
    uint64_t random = next_random();
    struct event *event = gcs_new(event_type);
    event->time = now + 1 + (random >> 16) % (random % TIMEOUT_ONE_IN == 0 ? 1000000 : 10000);
    GCS_STORE(event->packet, packet);

    size_t place = agenda_count++;
    for (; place > 0 && event->time < time_at((place - 1) / 2); place = (place - 1) / 2)
        GCS_STORE(agenda[place], agenda[(place - 1) / 2]);
    GCS_STORE(agenda[place], event);
}

static struct event *take_earliest(void)
{
    struct event *earliest = agenda[0], *last = agenda[--agenda_count];
    size_t place = 0;
    for (size_t child = 1; child < agenda_count; child = 2 * place + 1) {
        child += child + 1 < agenda_count && time_at(child + 1) < time_at(child);
        if (last->time <= time_at(child))
            break;
        GCS_STORE(agenda[place], agenda[child]);
        place = child;
    }
    GCS_STORE(agenda[place], last);
    GCS_STORE(agenda[agenda_count], NULL);
    return earliest;
}

static struct packet *new_packet(void)
{
    struct packet *packet = gcs_new(packet_type);
    packet->length = 20 + next_random() % 300;
    GCS_STORE(packet->payload, gcs_new_bytes(packet->length));
    packet->payload[packet->length - 1] = (unsigned char)next_random();
    return packet;
}

static void forward(struct packet *packet, uint64_t now)
{
    struct router *router = routers[next_random() % ROUTERS];
    struct hop *hop = gcs_new(hop_type);
    router->forwarded++;
    router->bytes += packet->length;
    hop->time = now;
    GCS_STORE(hop->router, router);
    GCS_STORE(hop->previous, packet->route);
    GCS_STORE(packet->route, hop);
    schedule(packet, now);
}

static uint64_t deliver(const struct packet *packet, uint64_t now)
{
    uint64_t digest = packet->payload[packet->length - 1];
    for (const struct hop *hop = packet->route; hop; hop = hop->previous)
        digest += now - hop->time + hop->router->forwarded;
    return digest;
}

int main(int argc, char **argv)
{
    static const gcs_field hop[] = { GCS_FIELD(struct hop, previous),
                                     GCS_FIELD(struct hop, router) };
    static const gcs_field packet[] = { GCS_FIELD(struct packet, route),
                                        GCS_FIELD(struct packet, payload) };
    static const gcs_field event[] = { GCS_FIELD(struct event, packet) };
    int halvings = workload_start(argc, argv);
    router_type = gcs_define_type("router", sizeof(struct router), NULL, 0);
    hop_type = gcs_define_type("hop", sizeof(struct hop), hop, COUNT_OF(hop));
    packet_type = gcs_define_type("packet", sizeof(struct packet), packet, COUNT_OF(packet));
    event_type = gcs_define_type("event", sizeof(struct event), event, COUNT_OF(event));
    gcs_add_root(&routers, "routers");
    gcs_add_root(&agenda, "agenda");
    routers = gcs_new_refs(ROUTERS);
    for (int i = 0; i < ROUTERS; i++)
        GCS_STORE(routers[i], gcs_new(router_type));
    agenda = gcs_new_refs(PACKETS);
    for (int i = 0; i < PACKETS >> halvings; i++)
        schedule(new_packet(), 0);

    uint64_t checksum = 0;
    for (int i = 0; i < EVENTS >> halvings; i++) {
        const struct event *due = take_earliest();
        if (next_random() % MEAN_HOPS != 0) {
            forward(due->packet, due->time);
        } else {
            checksum = checksum * 31 + deliver(due->packet, due->time);
            schedule(new_packet(), due->time);
        }
    }
    return workload_finish("simulation", checksum);
}
