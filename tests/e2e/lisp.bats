#!/usr/bin/env bats
# The Lisp sample, as a language.
load common

lisp() {
    "$BUILD/samples/lisp/lisp" "$@"
}

# gives FORM TEXT
gives() {
    run -0 lisp - <<<"(write $1)"
    [ "$output" = "$2" ] || { echo "$1 gave $output" && false; }
}

# fails SCRIPT FIRST_LINE
fails() {
    printf '%b' "$1" >s.lisp
    run -1 lisp s.lisp
    [ "${lines[0]}" = "s.lisp:$2" ] || { echo "$1 gave $output" && false; }
}

@test "the tour, also under stress" {
    cat >expected <<'END'
closures: 2 3
tail calls: #t
numbers: 3 3.4 1.4142135623730951
strings: gen0
lists: (1 1 2 2 4 4)
vectors: #(1 1 2 3 4)
tables: ((to . 2) (be . 2) (or . 1) (not . 1))
collector: found in generation 2
END
    lisp "$REPO/samples/lisp/examples/tour.lisp" | diff expected -
    sed 's/1000000/10/' "$REPO/samples/lisp/examples/tour.lisp" >short.lisp
    GCS_STRESS=7 GCS_VERIFY=1 lisp short.lisp | diff expected -
}

@test "a recording of the memo example speaks of Lisp functions, and finds the table" {
    cp "$REPO/samples/lisp/examples/memo.lisp" .
    run -0 --separate-stderr gcscope record -o memo.gcs --snapshot exit -- "$BUILD/samples/lisp/lisp" memo.lisp
    [ "$output" = "77031 takes 350 steps" ]
    gcscope allocations memo.gcs --by site --format csv | grep -F 'table-set! (memo.lisp:12)'
    gcscope leaks memo.gcs --format json | jq -e '.rows[0].path | test("symbols.*closure.*table")'
    gcscope events memo.gcs --format csv | grep -F 'search begins'
}

@test "special forms" {
    gives "(let* ((a 1) (b (+ a 1))) (let ((a b) (b a)) (list a b)))" "(2 1)"
    gives "(let ((loop 3)) (let loop ((n loop) (s 0)) (if (= n 0) s (loop (- n 1) (+ s n)))))" 6
    gives "(list (and 1 #f (car 0)) (and 1 2) (or #f 3 (car 0)) (unless #f 4) (when 0 5))" "(#f 2 3 4 5)"
    gives "(cond ((> 1 2) 'a) ((pair? '()) 'b) (else 'c 'd))" d
    gives "((lambda (a . rest) (list a rest)) 1 2 3)" "(1 (2 3))"
    gives "(apply (lambda all all) '(x (y . z)))" "(x (y . z))"
    gives "(let () (define (f) (g)) (define (g) 7) (f))" 7
}

@test "every tail position takes no stack" {
    gives "(let go ((n 300000))
             (cond ((= n 0) 'done) (else (let ((m (- n 1))) (begin 0 (and #t (or #f (when #t (go m)))))))))" "done"
    gives "(length (sort (append (map - (range 0 100000)) '(1)) <))" 100001
}

@test "numbers and strings" {
    gives "(list (- 5) (* 2 2.5) (quotient -7 2) (remainder -7 2) (floor -0.5) (+) (+ 1 2 3 4 5 6))" \
        "(-5 5.0 -3 -1 -1 0 21)"
    gives '(string "a\"\n" 1 (list "b"))' '"a\"\n1(b)"'
    gives '(map string->number (list "12" "1e3" "1x" ""))' "(12 1000.0 #f #f)"
    gives "(list (eq? 'ab (string->symbol \"ab\")) (string<? \"ab\" \"b\") (substring \"abc\" 3))" '(#t #t "")'
}

@test "tables compare keys by content or identity, through growth, removal and moves" {
    gives "(let ((t (make-table)) (keys (map vector (range 0 5000))))
             (for-each (lambda (k) (table-set! t k k) (table-set! t (list \"k\" (vector-ref k 0)) 1)) keys)
             (for-each (lambda (n) (table-remove! t (list \"k\" n))) (range 1 5000))
             (gc)
             (list (table-count t) (table-ref t '(\"k\" 0)) (table-ref t (vector 0) 'no)
                   (length (filter (lambda (k) (eq? k (table-ref t k))) keys))))" "(5001 1 no 5000)"
}

@test "boxes, statistics and generations" {
    gives "(let ((b (box 1))) (list (box-swap! b 2 3) (box-swap! b 1 'x) (unbox b)))" "(#f #t x)"
    gives "(begin (gc 1) (table-ref (gc-stats) 'gen1-collections))" 1
    gives "(map gc-generation (list 1 car (vector) (make-vector 20000)))" "(#f #f 0 2)"
}

@test "arguments, an empty script, and one saved on Windows" {
    printf '\xef\xbb\xbf; note\r\n(write arguments)\r\n' >windows.lisp
    [ "$(lisp windows.lisp a "b c")" = '("a" "b c")' ]
    : >empty.lisp
    lisp empty.lisp
}

@test "an error shows the calls that led to it" {
    printf '(define (inner x)\n  (+ 1 (car x)))\n(define (outer)\n  (+ 1\n     (inner 5)))\n(outer)\n' >s.lisp
    run -1 lisp s.lisp
    diff - <(echo "$output") <<'END'
s.lisp:2: error: expected a pair, got 5
  in car at s.lisp:2
  in inner at s.lisp:2
  in outer at s.lisp:5
  in top level at s.lisp:6
END
}

@test "errors in the text name their line" {
    fails '1\n(print (+ 1 2)\n\n' "2: error: this ( is never closed"
    fails '\n\n)' "3: error: this ) closes nothing"
    fails '\n"abc\n' "2: error: this string is never closed"
    fails '(define (f)\n  (if))' "2: error: expected (if test then [else]), got (if)"
    fails '(let ((a 1)\n (a 2)) a)' "1: error: a is declared twice"
    fails '(let (a) a)' "1: error: expected (name value), got a"
    fails '(if 1 (define x 2))' "1: error: define belongs at the top level, or directly in a body"
    fails '9999999999999999999' "1: error: 9999999999999999999 is too large for an integer"
}

@test "errors at run time name their cause" {
    fails '(list 1\n  nope)' "2: error: nope is not defined"
    fails '(set! nope 1)' "1: error: nope is not defined"
    fails '(define (f a) a)\n(f)' "2: error: f takes 1 argument, not 0"
    fails '(substring "a")' "1: error: substring takes at least 2 arguments, not 1"
    fails '("f" 1)' '1: error: expected a function, got "f"'
    fails '(vector-ref (vector 1) 1)' "1: error: 1 is out of range"
    fails '(quotient 1 0)' "1: error: division by zero"
    fails '(* 4000000000 4000000000)' "1: error: integer overflow"
    fails '(+ (range 0 100))' "1: error: expected a number, got (0 1 2 3 4 5 6 7 8 9 ...)"
    fails '(error "no " (list 1))' "1: error: no (1)"
    fails '(define (f) (+ 1 (f)))\n(f)' "1: error: recursion is too deep"
    fails '(make-vector 4000000000000000000)' "1: error: out of memory"
    GCS_HEAP_LIMIT=16M fails '(let grow ((l 0)) (grow (cons l l)))' "1: error: out of memory"
}

@test "a file that is no script is refused" {
    run -2 lisp missing.lisp
    [ "$output" = "lisp: cannot read missing.lisp: No such file or directory" ]
    run -2 lisp .
    [ "$output" = "lisp: cannot read .: Is a directory" ]
    printf '\xff\xfe(\0)\0' >utf16.lisp
    run -2 lisp utf16.lisp
    [[ $output == *"not UTF-8"* ]]
}
