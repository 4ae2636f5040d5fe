/* Each person refers to forty friends, and the collector has to follow and rewrite every one of
 * those links. The repair keeps the friends' numbers. */
#include "lesson.h"

enum { PEOPLE = 50000, FRIENDS = 40 };
static void **people;

static void befriend(void *person, bool by_number)
{
    for (int i = 0; i < FRIENDS; i++) {
        size_t friend = random_below(PEOPLE);
        if (by_number)
            ((uint32_t *)person)[i] = friend;
        else
            GCS_STORE(((void **)person)[i], people[friend]);
    }
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    const gcs_type *person = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec),
        .name = "Person",
        .tail = fixed ? gcs_define_type("number", sizeof(uint32_t), NULL, 0) : gcs_reference_type(),
    });
    gcs_add_root(&people, "people");

    people = gcs_new_refs(PEOPLE);
    void **forms = gcs_new_refs(PEOPLE);
    for (int i = 0; i < PEOPLE; i++) {
        GCS_STORE(people[i], gcs_new_flexible(person, FRIENDS));
        GCS_STORE(forms[i], gcs_new_bytes(100));
    }
    for (int i = 0; i < PEOPLE; i++)
        befriend(people[i], fixed);
    /* The forms go in two rounds, and each time the people close ranks. */
    for (int round = 0; round < 2; round++) {
        for (int i = round; i < PEOPLE; i += 2)
            GCS_STORE(forms[i], NULL);
        gcs_collect_full(GCS_COLLECT_COMPACT);
    }
    serve(3000);
}
