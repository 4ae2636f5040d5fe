#include "analyzer/store/heap/copy.h"

#include "analyzer/store/heap/reading.h"

uint64_t heap_copy_size(struct heap *heap)
{
    const struct column_reader *reader = heap_reader(heap, COPY_BYTE);
    return reader ? column_rows(reader) : 0;
}

bool heap_copy_read(struct heap *heap, uint64_t offset, uint64_t size, uint8_t *bytes,
                    GError **error)
{
    struct column_reader *reader = heap_reader(heap, COPY_BYTE);
    return heap_check(heap, error) && column_read(reader, offset, size, bytes, error);
}
