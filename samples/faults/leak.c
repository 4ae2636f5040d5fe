/* Every session subscribes to the news, and none unsubscribes, so the list keeps them all. The
 * repair unsubscribes when the session ends. */
#include "lesson.h"

static struct item *subscribers;
static const gcs_type *session_type;

static NAMED void subscribe(long user)
{
    struct item *session = gcs_new(session_type);
    session->value = user;
    GCS_STORE(session->next, subscribers);
    subscribers = session;
}

int main(int argc, char **argv)
{
    static const gcs_field next = GCS_FIELD(struct item, next);
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    session_type = gcs_define_type("Session", 1000, &next, 1);
    gcs_add_root(&subscribers, "subscribers");

    for (long user = 0; user < 100000; user++) {
        subscribe(user);
        serve(user % 32 == 0);
        if (fixed)
            subscribers = subscribers->next;
    }
}
