(define table (make-vector 20000 #f))
(do ((i 0 (+ i 1))) ((= i 200000))
  (vector-set! table (modulo i 20000) (make-list 20 i)))
