; A tour of the language.

(define (make-counter)
  (let ((count 0))
    (lambda () (set! count (+ count 1)) count)))

(define next-ticket (make-counter))
(next-ticket)
(print "closures: " (next-ticket) " " (next-ticket))

(define (even? n) (if (= n 0) #t (odd? (- n 1))))
(define (odd? n) (if (= n 0) #f (even? (- n 1))))
(print "tail calls: " (even? 1000000))

(print "numbers: " (quotient 17 5) " " (/ 17 5) " " (sqrt 2))
(print "strings: " (string-append (substring "generational" 0 3) "0"))
(print "lists: " (sort (map (lambda (n) (remainder (* n n) 7)) (range 1 7)) <))

(define row (vector 1 2 3 4 5))
(vector-copy! row 1 row 0 4)
(print "vectors: " row)

(define counts (make-table))
(for-each (lambda (word) (table-set! counts word (+ 1 (table-ref counts word 0))))
          '("to" "be" "or" "not" "to" "be"))
(print "tables: " (table->list counts))

; A vector is a key by identity, and is found again after the collector has moved it.
(table-set! counts row 'found)
(with-span "ageing" (lambda () (gc) (gc)))
(print "collector: " (table-ref counts row) " in generation " (gc-generation row))
