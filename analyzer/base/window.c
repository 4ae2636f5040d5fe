/* A sorted sample tells roughly which keys stand at the window's ends. Only the keys between those
 * two bounds are gathered and sorted. If the bounds turn out too narrow, they are widened. */
#include "analyzer/base/window.h"

#include <glib.h>

#include "analyzer/base/radix.h"

#define SAMPLES 16384
#define FIRST_MARGIN 256 /* in samples; four standard deviations of a rank among them, at worst */

struct indexed_key {
    uint64_t key, index;
};

/* With the index in it, no two are equal, so a bound can lie inside a long run of equal keys. */
static unsigned __int128 whole(uint64_t key, uint64_t index)
{
    return (unsigned __int128)key << 64 | index;
}

/* One key from each of SAMPLES equal stretches. Its place there varies, since keys often repeat
 * with a period. */
static struct indexed_key *sorted_sample(const uint64_t *keys, size_t key_count, uint64_t flip)
{
    struct indexed_key *sample = g_new(struct indexed_key, SAMPLES);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t index =
            i * key_count / SAMPLES + (i * 0x9e3779b97f4a7c15 >> 32) % MAX(key_count / SAMPLES, 1);
        sample[i] = (struct indexed_key){ keys[index] ^ flip, index };
    }
    radix_sort(sample, SAMPLES, sizeof *sample);
    return sample;
}

void window_of_sorted(const uint64_t *keys, size_t key_count, bool is_descending, size_t first,
                      size_t count, uint32_t *indices)
{
    if (count == 0)
        return;
    uint64_t flip = is_descending ? UINT64_MAX : 0;
    g_autofree struct indexed_key *sample =
        key_count > SAMPLES ? sorted_sample(keys, key_count, flip) : NULL;
    g_autoptr(GArray) band = g_array_new(false, false, sizeof(struct indexed_key));
    size_t low = first * SAMPLES / key_count, high = (first + count) * SAMPLES / key_count;

    for (size_t margin = FIRST_MARGIN;; margin *= 4) {
        unsigned __int128 least = 0, most = whole(UINT64_MAX, UINT64_MAX);
        if (sample && low > margin)
            least = whole(sample[low - margin].key, sample[low - margin].index);
        if (sample && high + margin < SAMPLES)
            most = whole(sample[high + margin].key, sample[high + margin].index);

        size_t below = 0;
        g_array_set_size(band, 0);
        for (size_t i = 0; i < key_count; i++) {
            unsigned __int128 item = whole(keys[i] ^ flip, i);
            below += item < least;
            if (item - least <= most - least)
                g_array_append_vals(band, &(struct indexed_key){ keys[i] ^ flip, i }, 1);
        }
        if (below > first || below + band->len < first + count)
            continue;

        radix_sort(band->data, band->len, sizeof(struct indexed_key));
        for (size_t i = 0; i < count; i++)
            indices[i] = g_array_index(band, struct indexed_key, first - below + i).index;
        return;
    }
}
