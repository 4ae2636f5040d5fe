/* One question to the explorer, and the functions that answer each kind. */
#pragma once

#include "analyzer/analysis/heap/select.h"
#include "analyzer/present/explorer/snapshots.h"
#include "analyzer/values/show.h"
#include "viewer/http/http.h"
#include "viewer/web/page.h"

/* A question's parameters. Those up to `is_raw` say what a list is of. The others say which of its
 * rows are wanted. A text that is not given is NULL, and a number is HEAP_NONE. */
struct question_terms {
    const char *selector; /* as on the command line */
    const char *inside;   /* the positions that lead from an object to a struct, as "3/0" */
    uint32_t type;        /* by number, because the name that a page has may be shortened */
    uint32_t route;
    uint32_t since; /* the snapshot to compare with */
    uint32_t chain; /* the route of the linked list that a part of the dominator tree lies in */
    bool by_path, wants_links, is_raw;

    const char *filter, *sort;
    bool is_descending;
    uint32_t offset, limit;
};

struct question {
    const char *name;
    struct question_terms terms;
    const struct http_request *request; /* NULL for a question that the explorer asks itself */
    const GPtrArray *snapshots;         /* of struct explored * */
    struct explored *snapshot;
    struct heap *heap;
    struct explored *earlier; /* from `since`, or NULL */
    struct page *page;        /* takes the answer */
};

/* How values look in the explorer's tables. */
#define EXPLORER_STYLE ((struct value_style){ .text_limit = 200, .for_people = true })

/* What `type` or `selector` picks. Without either, it fails. */
struct heap_selection *question_select(const struct question *question, GError **error);

/* The one object that `selector` picks, or HEAP_NONE after an error. */
uint32_t question_node(const struct question *question, GError **error);

/* Adds the table "rows". A page leaves out a table that has none, so its notes are sent apart. */
void answer_add_rows(struct page *page, const struct table *rows);

/* Each of these adds its answer to the question's page. */
typedef bool answerer(struct question *question, GError **error);
answerer answer_findings, answer_subject, answer_why, answer_picture, answer_sql;

/* Each of these makes the rows of a list; see lists.h. */
struct row_source;
typedef bool source_maker(struct question *question, struct row_source *source, GError **error);
source_maker list_types, list_threads, list_pending, list_loaders, list_duplicates, list_waste,
    list_growth, list_objects, list_dominated, list_incoming, list_outgoing, list_members;
