/* Writes what the kernel saw. These rows go by the id of a process and not through its timeline,
 * because another source may own that and have closed it. */
#pragma once

#include "analyzer/model/timeline/kernel.h"
#include "analyzer/store/store.h"

struct kernel_writer *kernel_writer_new(struct store *store);
void kernel_writer_free(struct kernel_writer *writer);

bool kernel_writer_add_pause(struct kernel_writer *writer, int64_t process,
                             const struct kernel_pause *pause, GError **error);
bool kernel_writer_add_call(struct kernel_writer *writer, int64_t process,
                            const struct mapping_call *call, GError **error);
