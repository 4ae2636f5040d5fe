; A script that grows: its memo table never forgets. To see which Lisp function is to blame:
;
;   gcscope record -o memo.gcs --snapshot exit -- build/samples/lisp/lisp samples/lisp/examples/memo.lisp
;   gcscope allocations memo.gcs --by site
;   gcscope leaks memo.gcs

(define (memoize f)
  (let ((known (make-table)))
    (lambda (n)
      (or (table-ref known n)
          (let ((result (f n)))
            (table-set! known n result)
            result)))))

(define collatz-path
  (memoize (lambda (n)
             (cond ((= n 1) '(1))
                   ((= (remainder n 2) 0) (cons n (collatz-path (quotient n 2))))
                   (else (cons n (collatz-path (+ (* 3 n) 1))))))))

(define (longer n best)
  (if (> (length (collatz-path n)) (length (collatz-path best))) n best))

(marker "search begins")
(define best (fold longer 1 (range 1 100000)))
(print best " takes " (- (length (collatz-path best)) 1) " steps")
