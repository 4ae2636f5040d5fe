# awk -v bytes=N -f lengthen.awk LOG: repeats the collections of a unified log, with later times and
# higher numbers each time, until it is that long. The log's first decorator must be the uptime.
{
    match($0, /^\[[0-9.]+s\]/)
    seconds[NR] = substr($0, 2, RLENGTH - 3) + 0
    head[NR] = rest = substr($0, RLENGTH + 1)
    if (match(rest, /GC\([0-9]+\)/)) {
        head[NR] = substr(rest, 1, RSTART + 2)
        number[NR] = substr(rest, RSTART + 3, RLENGTH - 4) + 0
        tail[NR] = substr(rest, RSTART + RLENGTH - 1)
        first = first ? first : NR
        last = NR
        numbers = number[NR] >= numbers ? number[NR] + 1 : numbers
    }
}

END {
    for (round = 0; size < bytes; round++) {
        for (i = round ? first : 1; i <= last; i++) {
            line = sprintf("[%.3fs]%s%s%s", seconds[i] + round * seconds[last], head[i],
                           i in number ? number[i] + round * numbers : "", tail[i])
            print line
            size += length(line) + 1
        }
    }
}
