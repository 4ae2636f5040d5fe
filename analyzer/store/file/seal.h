/* From format 2 on, each page ends with a seal: a checksum of its contents and its number. Seals
 * lie in the bytes that SQLite reserves for such uses, so stock sqlite3 reads the file as usual. */
#pragma once

#include <sqlite3.h>

#include "analyzer/store/file/layout.h"

#define SEAL_BYTES 8

/* Pages are numbered from 1. */
void seal_page(uint8_t *page, size_t size, uint32_t number);
bool seal_holds(const uint8_t *page, size_t size, uint32_t number);

enum sealing {
    SEALING_WHOLE,  /* every page must have a good seal */
    SEALING_NONE,   /* the file is of format 1, or another program has edited it */
    SEALING_BROKEN, /* the first page is damaged */
};

/* Tells from its first page whether a file has seals. No single flipped bit makes a sealed file
 * pass for one without. The page is changed only for the length of the call. */
enum sealing sealing_of_file(uint8_t *first_page, size_t size);
