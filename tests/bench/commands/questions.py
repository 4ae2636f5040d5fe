"""What is asked of every file. FILE is the file, EARLIER a smaller one of the same program, TYPE
its most numerous type, ID a deeply held object of that type, and NUMBER its longest collection."""


def in_all_formats(*questions):
    return [question + option for question in questions
            for option in ("", " --format json", " --format csv")]


OF_ANY = [
    *in_all_formats("report FILE", "doctor FILE", "sql FILE"),
    "report FILE -o page.html",
    "view FILE",
]

OF_A_HEAP = [
    *in_all_formats("types FILE", "dominators FILE", "leaks FILE", "objects FILE TYPE",
                    "why FILE TYPE", "diff EARLIER FILE", "diff EARLIER FILE --by path",
                    "check FILE --max-count TYPE=1 --baseline EARLIER --max-growth 1%"),
    "types FILE --sort retained",
    "dominators FILE TYPE",
    "objects FILE ID",
    "objects FILE *",
    "why FILE ID",
    "why FILE *",
    "doctor EARLIER FILE",
    *(f"graph FILE -o picture.{suffix}" for suffix in ("svg", "png", "pdf", "dot")),
    "graph FILE TYPE -o picture.svg",
    "graph FILE ID --view object -o picture.svg",
    "graph FILE --view types -o picture.svg",
    "graph FILE --since EARLIER -o picture.svg",
    "export FILE --as pprof --of retained",
    "export FILE --as folded --of retained",
    "sql FILE 'SELECT type, sum(bytes) FROM objects GROUP BY 1'",
    "sql FILE 'SELECT max(name) FROM refs'",
]

OF_CONTENTS = in_all_formats("waste FILE")

OF_A_TIMELINE = [
    *in_all_formats("collections FILE", "pauses FILE", "segments FILE", "events FILE",
                    "allocations FILE", "allocations FILE --by stack",
                    "check FILE --max-p99-pause 1us --fail-on any"),
    "collections FILE --sort pause",
    "collections FILE --number NUMBER",
    "allocations FILE --by site",
    "events FILE *end*",
    "export FILE --as pprof",
    "export FILE --as folded",
    "export FILE --as perfetto",
    "sql FILE 'SELECT type, sum(weight_bytes) FROM allocations GROUP BY 1'",
]

QUESTIONS = {
    "recording": OF_ANY + OF_A_TIMELINE + OF_A_HEAP + OF_CONTENTS,
    "calls": OF_ANY + OF_A_TIMELINE,
    "gcsnap": OF_ANY + OF_A_HEAP + OF_CONTENTS + ["types FILE --by generation"],
    "nettrace": OF_ANY + OF_A_TIMELINE,
    "gcdump": OF_ANY + OF_A_HEAP,
    "hprof": OF_ANY + OF_A_HEAP + OF_CONTENTS,
    "v8": OF_ANY + OF_A_HEAP + OF_CONTENTS,
}
