#!/usr/bin/env bats
# Values from a Java dump: `inspect`, field() and `objects --fields`.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

TENANTS="SELECT field(id, 'tenant'), count(*), sum(field(id, 'open')), sum(field(id, 'id'))
    FROM objects WHERE type = 'Contents\$Session' GROUP BY 1"
BY_TENANT='["tenant-0",100,50,14850,"tenant-1",100,50,14950,"tenant-2",100,50,15050]'

setup_file() {
    export HPROF=$BATS_FILE_TMPDIR/contents.hprof JAVA=$BATS_FILE_TMPDIR/contents.gcs
    export PRINTED=$BATS_FILE_TMPDIR/printed
    javac -nowarn -d "$BATS_FILE_TMPDIR" "$REPO/tests/support/values/Contents.java"
    java -Xint -XX:+UseSerialGC -cp "$BATS_FILE_TMPDIR" Contents "${SEED:-1}" "$HPROF" >"$PRINTED"
    gcscope import "$HPROF" -o "$JAVA"
}

# id_of SELECTOR NAME: the id of the member with that name.
id_of() {
    gcscope inspect "$JAVA" "$1" --format json | jq -er --arg name "$2" '.rows[] | select(.name == $name).id'
}

# refuses WORDS ARGUMENT...
refuses() {
    run --separate-stderr -2 timeout 60 gcscope "${@:2}"
    # shellcheck disable=SC2154 # bats sets it
    [[ $stderr == *"$1"* ]] || { echo "$stderr" && false; }
}

@test "every kind of collection has the contents that the program printed" {
    "$REPO/tests/support/values/compare_java.py" "$JAVA" "$PRINTED"
}

@test "fields have their values, in the order of the source" {
    gives '["yes","true","tiny",-128,"small",-300,"letter","é","least",-2147483648]' \
        '[.rows[:5][] | .name, .value]' inspect "$JAVA" Scalars
    gives '[0.1,true,"NaN",null,"café","世界 😀","","a�b␀","so far",1234,"false","BLUE","GET /","00 01 ff","ok",-5]' \
        '[.rows[] | {(.name): .value}] | add | [.tenth, .third == 1 / 3, .undefined, .nothing, .latin, .wide,
         .empty, .broken, .builder, .boxed, .boxedFlag, .colour, .readable, .binary, .letters, .inherited]' \
        inspect "$JAVA" Scalars
    gcscope inspect "$JAVA" Scalars | grep '^roomy .* "ok␀"… '
    gives '[40]' '[.rows[] | select(.name == "roomy").value | length]' inspect "$JAVA" Scalars
    gcscope inspect "$JAVA" Scalars --format csv | grep '^most,long,9223372036854775807,'
    gives '["answer",42,true,"motto","static text",true]' '[.rows[] | .name, .value, .static]' \
        inspect "$JAVA" 'class Contents$Scalars'
}

@test "a value stays text, and is bounded" {
    for format in text csv; do
        gcscope inspect "$JAVA" Scalars --format "$format" >shown
        gcscope objects "$JAVA" Scalars --fields hostile,lengthy --format "$format" >>shown
        gcscope sql "$JAVA" "SELECT field(id, 'hostile'), field(id, 'lengthy') FROM objects
            WHERE type = 'Contents\$Scalars'" --format "$format" >>shown
        [ "$(grep -cF '=1+1\x1b[31m' shown)" = 3 ] && [ "$(grep -c 'ab"\?…' shown)" = 3 ]
        run -1 grep -E $'\x1b|\xe2\x80\xae|(ab){501}' shown
    done
    run -1 grep -E '(^|,)"?=' shown
    gives 10000 '.rows[0].value | length' inspect "$JAVA" "$(id_of Scalars lengthy)" --length 10000
    gives '[10000]' '[.rows[][]]' sql "$JAVA" "SELECT length(field('$(id_of Scalars self)', 'lengthy'))"
}

@test "an array pages to its end" {
    squares=$(id_of Scalars squares)
    gives '["[40000]",1600000000,"[40001]",1600080001]' '[.rows[] | .name, .value]' \
        inspect "$JAVA" "$squares" --offset 40000 --limit 2
    gives '["[99999]"]' '[.rows[].name]' inspect "$JAVA" "$squares" --offset 99999
    gcscope inspect "$JAVA" "$squares" | grep -F 'These are 30 of 100,000 elements. For the next, add --offset 30.'
    gcscope inspect "$JAVA" "$squares" --offset 100000 | grep -F 'past the last'
}

@test "a map lists its largest entries first, or its own fields, and a type picks its largest" {
    sessions=$(id_of 'class Contents' sessions)
    gives '["key-123",true,"key-7",true]' '[.rows[] | .name, .retained_bytes > 50000 and .key_retained_bytes > 0]' \
        inspect "$JAVA" "$sessions" --largest --limit 2
    gives '["key-7"]' '[.rows[].name]' inspect "$JAVA" "$sessions" --largest --limit 1 --offset 1
    gives 300 '.rows[] | select(.name == "size").value' inspect "$JAVA" "$sessions" --raw
    gives '[123,122,"tag-123"]' '[.rows[] | select(.name == "id" or .name == "[0]").value]' \
        inspect "$JAVA" 'Contents$Session' --depth 2
    gives 1 '[.rows[] | select(.name == "self")] | length' inspect "$JAVA" Scalars --depth 100 --limit 30
}

@test "field() filters and groups, and --fields adds columns" {
    gives "$BY_TENANT" '[.rows[][]]' sql "$JAVA" "$TENANTS"
    gives '[null,null,"tag-0",8,1]' '[.rows[][]]' sql "$JAVA" "SELECT field(id, 'parent.id'), field(NULL, 'id'),
        field(id, 'tags[0]'), field(id, 'payload.length'), field(id, 'tags.length') FROM objects
        WHERE type = 'Contents\$Session' AND field(id, 'id') = 0"
    gives '[123,"tenant-2",null,true]' '(.warnings[0] | test("nmae")) as $warns | .rows[0] |
        [."field.id", ."parent.tenant", .nmae, $warns]' objects "$JAVA" 'Contents$Session' --fields id,parent.tenant,nmae
    refuses 'is not a path' objects "$JAVA" Scalars --fields 'a..b'
    refuses "must be an object's id" sql "$JAVA" "SELECT field('seven', 'a')"

    gcscope import "$HPROF" "$HPROF" --one-process -o two.gcs
    refuses "field(id, 'path', snapshot)" sql two.gcs "$TENANTS"
    gives '[-128,-128]' '[.rows[][]]' sql two.gcs "SELECT field(id, 'tiny', snapshot) FROM objects
        WHERE type = 'Contents\$Scalars'"
}

@test "a dump that has moved or changed is said to be so, and can be named" {
    cp "$HPROF" first.hprof
    gcscope import first.hprof -o kept.gcs
    mv first.hprof moved.hprof
    refuses 'no longer at' inspect kept.gcs Scalars
    refuses '--dump' sql kept.gcs "$TENANTS"
    gives "$BY_TENANT" '[.rows[][]]' sql kept.gcs "$TENANTS" --dump moved.hprof
    gives -128 '.rows[0].tiny' objects kept.gcs Scalars --fields tiny --dump moved.hprof

    LC_ALL=C sed 's/elementData/elementDada/g' moved.hprof >first.hprof
    refuses 'has changed, or is another file' inspect kept.gcs Scalars
    gzip -1 first.hprof
    for _ in 1 2; do refuses 'has changed, or is another file' inspect kept.gcs Scalars --dump first.hprof.gz; done
}

@test "a piped dump has values, and so has one whose folder was renamed" {
    gzip -1 <"$HPROF" | gives "$BY_TENANT" '[.rows[][]]' sql - "$TENANTS"
    mkdir before
    cp "$HPROF" before/dump
    gcscope types before/dump >/dev/null
    mv before after
    gives "$BY_TENANT" '[.rows[][]]' sql after/dump "$TENANTS"
}

@test "a gzipped dump is not unpacked again, and the cache has no value" {
    gzip -1 <"$HPROF" >whole.gz
    split -b 1M --filter 'gzip -1' "$HPROF" >members.gz # as `jcmd GC.heap_dump -gz` writes
    for dump in whole.gz members.gz; do
        gcscope types "$dump" >/dev/null
        ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=write,pwrite64 gcscope inspect "$dump" Scalars --format csv >shown
        gcscope inspect "$JAVA" Scalars --format csv | diff - shown
        [ "$(awk '{ bytes += $NF } END { print bytes }' calls)" -lt $(($(stat -c %s "$HPROF") / 2)) ]
        gives "$BY_TENANT" '[.rows[][]]' sql "$dump" "$TENANTS"
    done
    indices=("$XDG_CACHE_HOME"/gcscope/*.index)
    [ "${#indices[@]}" = 2 ]
    # Neither as it is, nor merely compressed: that would show zstd's mark.
    LC_ALL=C run -1 grep -aF -e tenant- -e java/lang -e $'\x28\xb5\x2f\xfd' "${indices[@]}"
    run -1 grep -raE 'tenant-|static text' "$XDG_CACHE_HOME" "$JAVA"

    for index in "${indices[@]}"; do printf damage | dd of="$index" bs=1 seek=90 conv=notrunc; done
    gives "$BY_TENANT" '[.rows[][]]' sql whole.gz "$TENANTS"
}

# damage CASE OBJECT_PATH FIELD VALUE_PATH|NUMBER: writes damaged.hprof, in which that field is changed.
damage() {
    "$REPO/tests/support/values/set_field.py" "$JAVA" "$HPROF" damaged.hprof "$(id_of 'Contents$Cases' "$1")" "${@:2}"
}

@test "a chain without an end, or a length that is too large, gives an error" {
    damage 'LinkedList of 14' first.next.next next first
    refuses 'go round in a circle' inspect damaged.hprof "$(id_of 'Contents$Cases' 'LinkedList of 14')"
    damage 'TreeMap of 14' root.right right root
    refuses 'go round in a circle' inspect damaged.hprof "$(id_of 'Contents$Cases' 'TreeMap of 14')"
    list=$(id_of 'Contents$Cases' 'ArrayList of 14')
    damage 'ArrayList of 14' '' size 2000000000
    refuses 'more entries than its array has room for' inspect damaged.hprof "$list"
    gives 2000000000 '.rows[] | select(.name == "size").value' inspect damaged.hprof "$list" --raw
}

@test "a collection whose fields have other names is shown by those" {
    LC_ALL=C sed 's/elementData/elementDada/g' "$HPROF" >other.hprof
    gives true '[.rows[].name] | contains(["elementDada", "size"])' \
        inspect other.hprof "$(id_of 'Contents$Cases' 'ArrayList of 14')"
}

@test "a source without values gives references, and says what it lacks" {
    gives '[true,true]' '[(.rows | length > 0 and all(.id and .type)), any(.notes[]; test("no values"))]' \
        inspect "$FIXTURES/heaps/leak.gcdump.gz" 'System.Object[]'
}
