/* Every tick points each long-lived sensor to a new reading, so a young collection must visit all
 * of them. The repair writes the value into the reading that the sensor has. */
#include "lesson.h"

enum { SENSORS = 100000 };

struct sensor {
    double *reading;
};
static struct sensor **sensors;
static const gcs_type *reading_type;

static void update(struct sensor *sensor, double value, bool in_place)
{
    double *reading = in_place ? sensor->reading : NULL;
    if (!reading) {
        reading = gcs_new(reading_type);
        GCS_STORE(sensor->reading, reading);
    }
    *reading = value;
}

int main(int argc, char **argv)
{
    static const gcs_field reading = GCS_FIELD(struct sensor, reading);
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    const gcs_type *sensor_type = gcs_define_type("Sensor", sizeof(struct sensor), &reading, 1);
    reading_type = gcs_define_type("Reading", sizeof(double), NULL, 0);
    gcs_add_root(&sensors, "sensors");

    sensors = (struct sensor **)gcs_new_refs(SENSORS);
    for (int i = 0; i < SENSORS; i++)
        GCS_STORE(sensors[i], (struct sensor *)gcs_new(sensor_type));
    for (int tick = 0; tick < 120; tick++) {
        serve(10);
        for (int i = 0; i < SENSORS; i++)
            update(sensors[i], tick, fixed);
    }
}
