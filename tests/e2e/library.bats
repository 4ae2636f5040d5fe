#!/usr/bin/env bats
# The library as it is installed, used from outside the checkout.
load common

setup_file() {
    export PREFIX="$BATS_FILE_TMPDIR/prefix"
    make_in_repo install PREFIX="$PREFIX"
    export PKG_CONFIG_PATH="$PREFIX/lib/pkgconfig"
}

# build_app COMPILER FLAG...: builds $PROGRAM, or else portable.c. A sanitized library needs a
# sanitized program, and gcc's runtime.
build_app() {
    cp "$BATS_TEST_DIRNAME/../support/programs/${PROGRAM:-portable}.c" app.c
    # shellcheck disable=SC2046,SC2086 # lists of flags
    {
        "$@" -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror -c app.c \
            $(pkg-config --cflags gcscope)
        gcc ${SANITIZER_FLAGS:-} ${LINK_FLAGS:-} app.o $(pkg-config --libs gcscope) -o app
    }
}

app_works() {
    run -0 ./app
    [ "$output" = "1500000 50" ]
}

@test "the documented command builds a program that runs" {
    cp "$REPO/samples/hello.c" .
    # shellcheck disable=SC2046,SC2086 # lists of flags
    cc ${SANITIZER_FLAGS:-} hello.c $(pkg-config --cflags --libs gcscope)
    [ "$(./a.out)" = "Hello from allocation 1000000" ]
    ldd a.out | grep -F "$PREFIX/lib/libgcscope.so.2"
}

@test "the header is strict C11 under gcc and clang" {
    build_app gcc -std=c11 -O3
    app_works
    build_app clang -std=c11 -O3
    app_works
}

@test "the header is C++ under gcc and clang" {
    build_app g++ -x c++ -std=c++11 -O2 -fno-exceptions
    app_works
    build_app clang++ -x c++ -std=c++20 -O0 -fno-exceptions
    app_works
}

@test "no loop hides its array from the collector, under gcc or clang" {
    for compiler in gcc clang; do
        for level in -O1 -O2 -O3 -Os; do
            PROGRAM=offset_loops build_app $compiler $level
            GCS_GEN0_SIZE=256K ./app
        done
    done
}

@test "variables that only a global jmp_buf holds keep their objects, under gcc or clang" {
    for compiler in gcc clang 'clang++ -x c++'; do
        for set in 'setjmp(buffer)' 'sigsetjmp(buffer, 1)'; do
            # shellcheck disable=SC2086 # a list of words
            PROGRAM=global_jump build_app $compiler -O2 "-DSET(buffer)=$set"
            [ "$(GCS_GEN0_SIZE=256K ./app)" = "1 2 3 4 5 6" ]
        done
    done
}

@test "without pkg-config's flags, gcc's loops are safe too and clang says that its own are not" {
    loops="$BATS_TEST_DIRNAME/../support/programs/offset_loops.c"
    gcc -O2 -Werror -I"$PREFIX/include" -c "$loops"
    # shellcheck disable=SC2046,SC2086 # lists of flags
    gcc ${SANITIZER_FLAGS:-} offset_loops.o $(pkg-config --libs gcscope) -o app
    GCS_GEN0_SIZE=256K ./app
    run -0 clang -O2 -I"$PREFIX/include" -c "$loops"
    [[ $output == *"clang can hide an array"*"pkg-config --cflags gcscope"* ]]
}

@test "the header does not change how other code is compiled" {
    echo '#include <algorithm>
        #ifdef WITH_HEADER
        #include <gcscope/gc.h>
        #endif
        void sort(int *a, int *z) { std::sort(a, z, [](int x, int y) { return x < y; }); }' >sort.cc
    for side in WITH_HEADER WITHOUT; do
        # shellcheck disable=SC2046 # a list of flags
        g++ -O2 -D$side $(pkg-config --cflags gcscope) -c sort.cc
        objdump -d sort.o >$side
    done
    cmp WITH_HEADER WITHOUT
}

@test "roots in malloc's memory outlast the first thread when its stack has no limit" {
    PROGRAM=many_roots build_app gcc -O2
    for how in exit fork; do
        [ "$(ulimit -s unlimited && ./app $how)" = "2000 intact" ]
    done
}

@test "a host with an earlier fork handler can fork, and can unload a plug-in that has a finalizer" {
    # shellcheck disable=SC2046,SC2086 # lists of flags
    {
        cc -O2 -shared -fPIC "$BATS_TEST_DIRNAME/../support/programs/plugin_guest.c" \
            $(pkg-config --cflags --libs gcscope) -o plugin.so
        cc ${SANITIZER_FLAGS:-} "$BATS_TEST_DIRNAME/../support/programs/plugin_host.c" -o app
    }
    run -0 timeout 60 ./app
    [ "$output" = $'20 children\nfinalized' ]
}

@test "a recorded program may allocate and fork beside the loader's lock and the recorder's, and use a small stack" {
    # shellcheck disable=SC2046,SC2086 # lists of flags
    cc -O2 -D_GNU_SOURCE ${SANITIZER_FLAGS:-} "$BATS_TEST_DIRNAME/../support/programs/tight_corners.c" \
        $(pkg-config --cflags --libs gcscope) -o app
    run -0 gcscope record --allocations all -o loader.gcs -- timeout -s KILL 60 ./app loader
    run -0 timeout -s KILL 60 ./app dlopen
    run -0 gcscope record --allocations all -o child.gcs -- ./app child
    run -0 gcscope record -o handler.gcs -- timeout -s KILL 60 ./app handler
    gcscope record --allocations all -o stack.gcs -- ./app stack >used_bytes
    # Of the 16 KB that a program leaves, a signal takes 4. A sanitizer's frames are far larger.
    [ -n "${SANITIZER_FLAGS:-}" ] || [ "$(cat used_bytes)" -le 12288 ]
}

@test "a plug-in's thread-local root ends with its thread, and one that links statically can be unloaded" {
    echo '#include <dlfcn.h>
        #include <pthread.h>
        static void *use(void *failed) {
            void *plugin = dlopen("./plugin.so", RTLD_NOW);
            *(int *)failed = ((int (*)(void))dlsym(plugin, "outlive_a_root"))() || dlclose(plugin);
            return 0;
        }
        int main(void) {
            pthread_t thread;
            int failed;
            return pthread_create(&thread, 0, use, &failed) || pthread_join(thread, 0) || failed;
        }' >host.c
    # shellcheck disable=SC2086 # a list of flags
    cc ${SANITIZER_FLAGS:-} host.c -o app
    flags=$(pkg-config --static --cflags --libs gcscope)
    for library in -lgcscope -l:libgcscope.a; do
        # shellcheck disable=SC2086 # a list of flags
        cc -O2 -shared -fPIC "$BATS_TEST_DIRNAME/../support/programs/plugin_guest.c" ${flags/-lgcscope/$library} -o plugin.so
        ./app
    done
}

@test "pkg-config's flags add nothing to gcc's warnings" {
    echo 'static int unused;' >warns.c
    # shellcheck disable=SC2046 # a list of flags
    run -0 gcc -Wall -c warns.c $(pkg-config --cflags gcscope)
    [[ $output == *-Wunused-variable* && $output != *command-line* ]]
}

@test "a store into something that is no reference does not compile" {
    echo '#include <gcscope/gc.h>
        void set(TYPE *slot) { GCS_STORE(*slot, 0); }' >store.c
    gcc -I"$PREFIX/include" -DTYPE='void *' -c store.c
    run ! gcc -I"$PREFIX/include" -DTYPE=int -c store.c
}

@test "a program built with ASan keeps the objects on its fake stack, and leaks nothing" {
    LINK_FLAGS=-fsanitize=address build_app gcc -O1 -fsanitize=address
    ASAN_OPTIONS=detect_stack_use_after_return=1 app_works
}

# Neither tool can check a program whose library was itself built with the sanitizers.
use_plain_library() {
    [ -n "${SANITIZER_FLAGS:-}" ] || return 0
    make_in_repo SANITIZE= BUILD="$PWD/plain" "$PWD/plain/libgcscope.a"
    SANITIZER_FLAGS='' LINK_FLAGS="-L$PWD/plain -Wl,--no-as-needed -lm"
}

@test "ASan passes a correct program, and sees it step outside a collected object" {
    use_plain_library
    PROGRAM=checked LINK_FLAGS="${LINK_FLAGS:-} -fsanitize=address" build_app gcc -O1 -g -fsanitize=address
    ./app
    for mistake in overflow old large underflow; do
        run -1 ./app "$mistake"
        [[ $output == *AddressSanitizer*"WRITE of size 1"*overstep* ]]
    done
}

@test "a correct program is clean under Valgrind" {
    use_plain_library
    PROGRAM=checked build_app gcc -O1 -gdwarf-4
    GCS_HEAP_LIMIT=32M GCS_GEN0_SIZE=256K run -0 valgrind -q --error-exitcode=9 --leak-check=full \
        --show-leak-kinds=definite --errors-for-leak-kinds=definite ./app
    [ -z "$output" ]
}

@test "a store checks its types as an assignment does, in C and C++" {
    store() {
        echo '#include <gcscope/gc.h>
              struct a { struct a *next; }; struct b { struct a first; };
              void f(struct a *a, struct b *b, const struct a *fixed, void *any) { '"$2"'; }' >store.c
        # shellcheck disable=SC2086 # a list of words
        $1 -Werror -I"$PREFIX/include" -fsyntax-only store.c
    }
    for compiler in gcc 'g++ -x c++' 'clang++ -x c++'; do
        store "$compiler" 'GCS_STORE(a->next, a); GCS_STORE(a->next, any); GCS_STORE(a->next, NULL);
                           GCS_STORE(a->next, 0); GCS_STORE_VALUE(b->first, *fixed)'
        for wrong in 'GCS_STORE(a->next, b)' 'GCS_STORE(a->next, fixed)' 'GCS_STORE(a->next, 8L)' \
            'GCS_STORE(fixed->next, a)' 'GCS_STORE_VALUE(b->first, *b)'; do
            run ! store "$compiler" "$wrong"
        done
    done
}

@test "the header says of every call whether it may collect and whether it is thread-safe" {
    # A comment covers the declarations that follow it, up to a blank line.
    # shellcheck disable=SC2016 # awk's dollars
    run -0 awk '/^$/ { text = "" } { text = text " " $0 }
                /^[a-z].*gcs_[a-z_]+\(/ && !/^typedef/ { calls++
                    if (text !~ /\[(may|never)[ *]+collects?\][ *]+\[thread-safe/) print }
                END { print (calls > 60) }' "$PREFIX"/include/gcscope/{gc,values}.h
    [ "$output" = 1 ]
}

@test "the static library links" {
    flags=$(pkg-config --static --cflags --libs gcscope)
    # shellcheck disable=SC2086 # lists of flags
    cc ${SANITIZER_FLAGS:-} "$BATS_TEST_DIRNAME/../support/programs/portable.c" ${flags/-lgcscope/-l:libgcscope.a} -o app
    app_works
    run -1 grep libgcscope <(ldd app)
}

@test "a plug-in can bring the library into a program that has none, and be unloaded" {
    echo '#include <dlfcn.h>
        int main(void) {
            void *plugin = dlopen("./plugin.so", RTLD_NOW);
            return ((int (*)(void))dlsym(plugin, "run"))() || dlclose(plugin);
        }' >host.c
    # shellcheck disable=SC2046,SC2086 # lists of flags
    {
        cc -O2 -shared -fPIC -Dmain=run "$BATS_TEST_DIRNAME/../support/programs/portable.c" \
            $(pkg-config --cflags --libs gcscope) -o plugin.so
        cc ${SANITIZER_FLAGS:-} host.c -o app
    }
    app_works
}

@test "both libraries export all that the header declares, and only gcs_ names" {
    declared=$(cat "$PREFIX"/include/gcscope/*.h | grep -vE '^(static|template|#| )' |
        grep -oE '\bgcs_[a-z0-9_]+\(' | tr -d '(' | sort -u)
    [[ $declared == *gcs_init*gcs_store_from_v2* ]]
    nm -D --defined-only -j "$PREFIX/lib/libgcscope.so" | sort >shared
    nm -g --defined-only -j "$PREFIX/lib/libgcscope.a" | sort >static
    for names in shared static; do
        [ -z "$(comm -23 - "$names" <<<"$declared")" ]
        # The sanitizer marks each exported variable, and debuggers look for the probes' base.
        run -1 grep -vE '^(gcs_|__odr_asan|_\.stapsdt\.base$)' "$names"
    done
}

@test "a program built for another heap layout does not link" {
    mkdir gcscope
    for header in "$PREFIX"/include/gcscope/*.h; do
        sed 's/_v2\b/_v0/g' "$header" >"gcscope/${header##*/}"
    done
    run ! build_app gcc -I.
    [[ $output == *"undefined reference"*_v0* ]]
}

@test "DESTDIR stages an installation that names only PREFIX" {
    make_in_repo install PREFIX=/usr DESTDIR="$PWD/stage dir"
    for file in bin/gcscope include/gcscope/gc.h lib/libgcscope.{a,so,so.2} lib/pkgconfig/gcscope.pc; do
        [ -e "stage dir/usr/$file" ]
    done
    grep -x prefix=/usr "stage dir/usr/lib/pkgconfig/gcscope.pc"
    run -1 grep -E 'stage|rpath' "stage dir/usr/lib/pkgconfig/gcscope.pc"
}
