"""In the last collection, another thread touches 5000 pages. Prints the faults around it."""
import gc
import hashlib
import mmap
import os
import resource
import threading

pages = mmap.mmap(-1, 5000 * mmap.PAGESIZE, mmap.MAP_PRIVATE)
pages.madvise(mmap.MADV_NOHUGEPAGE)
asked, done = threading.Event(), threading.Event()


def help_out():
    asked.wait()
    for offset in range(0, len(pages), mmap.PAGESIZE):
        pages[offset] = 1
    done.set()
    hashlib.sha256(pages)  # keeps its CPU, but not the interpreter's lock


class Garbage:
    cycle: "Garbage"

    def __del__(self):
        asked.set()
        done.wait()


threading.Thread(target=help_out).start()
garbage = Garbage()
garbage.cycle = garbage
del garbage
before = resource.getrusage(resource.RUSAGE_SELF)
gc.collect()
after = resource.getrusage(resource.RUSAGE_SELF)
print(after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt, flush=True)
os._exit(0)
