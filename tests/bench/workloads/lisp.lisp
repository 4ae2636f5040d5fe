; The Lisp sample as a workload: symbolic algebra, a search, word counts, and boxed arithmetic.

(define halvings (if (null? arguments) 0 (string->number (car arguments))))
(define (scaled n) (fold (lambda (_ n) (quotient (+ n 1) 2)) n (range 0 halvings)))

(define seed 1)
(define (random n)
  (set! seed (remainder (* seed 48271) 2147483647))
  (remainder seed n))

(define (second items) (car (cdr items)))
(define (third items) (car (cdr (cdr items))))

(define (derive e)
  (cond ((number? e) 0)
        ((symbol? e) (if (eq? e 'x) 1 0))
        ((eq? (car e) '+) (cons '+ (map derive (cdr e))))
        (else (list '+ (list '* (derive (second e)) (third e))
                       (list '* (second e) (derive (third e)))))))

(define (size e) (if (pair? e) (fold + 1 (map size e)) 1))

(define (algebra)
  (size (fold (lambda (_ e) (derive e)) (list '* '(+ x y) (list '* 'x (list '+ 'x (random 9))))
              (range 0 5))))

(define (queens n)
  (define (safe? column placed distance)
    (or (null? placed)
        (and (not (= (car placed) column))
             (not (= (car placed) (+ column distance)))
             (not (= (car placed) (- column distance)))
             (safe? column (cdr placed) (+ distance 1)))))
  (define (extend placed boards)
    (append (map (lambda (column) (cons column placed))
                 (filter (lambda (column) (safe? column placed 1)) (range 0 n)))
            boards))
  (length (fold (lambda (_ boards) (fold extend '() boards)) '(()) (range 0 n))))

(define syllables (list->vector (map string (range 100 400))))
(define (random-word)
  (string-append (vector-ref syllables (random 300)) "-" (vector-ref syllables (random 300))))

; The index outlives the rounds, and each word keeps the last few rounds that saw it.
(define index (make-table))
(define (count-words round)
  (let ((words (map (lambda (_) (random-word)) (range 0 1500))))
    (for-each (lambda (word)
                (let ((seen (table-ref index word '())))
                  (table-set! index word (cons (vector round word) (if (< (length seen) 3) seen '())))))
              words)
    (+ (table-count index) (string->number (substring (car (sort words string<?)) 4)))))

(define (orbit steps)
  (let step ((left steps) (x 1.0) (y 0.0) (vx 0.0) (vy (/ (+ 90 (random 20)) 100)))
    (if (= left 0)
        (floor (* 1000 (+ (* x x) (* y y))))
        (let* ((square (+ (* x x) (* y y)))
               (pull (/ 0.01 (* square (sqrt square))))
               (vx (- vx (* x pull)))
               (vy (- vy (* y pull))))
          (step (- left 1) (+ x (* 0.01 vx)) (+ y (* 0.01 vy)) vx vy)))))

(print "lisp "
       (fold (lambda (round checksum)
               (remainder (+ (* checksum 31) (algebra) (queens 6) (count-words round) (orbit 3000))
                          1000000007))
             0
             (range 0 (scaled 160))))
