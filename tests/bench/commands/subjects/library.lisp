; library.lisp BOOKS [SNAPSHOT | wait]: indexes the words of generated books in a trie, and keeps
; each book's outline. To wait, it prints more than a pipe holds.

(define seed 7)
(define (random n)
  (set! seed (remainder (* seed 48271) 2147483647))
  (remainder seed n))

(define (word) (map (lambda (_) (random (+ 1 (random 26)))) (range 0 (+ 2 (random 6)))))

(define (outline depth)
  (if (or (= depth 0) (= (random 4) 0))
      (word)
      (map (lambda (_) (outline (- depth 1))) (range 0 (+ 1 (random 4))))))

(define index (make-table))

(define (insert! node letters book)
  (if (null? letters)
      (table-set! node 'books (cons book (or (table-ref node 'books) '())))
      (let ((child (or (table-ref node (car letters)) (make-table))))
        (table-set! node (car letters) child)
        (insert! child (cdr letters) book))))

(define (index! part book)
  (if (pair? (car part))
      (map (lambda (section) (index! section book)) part)
      (insert! index part book)))

(define (read-book number)
  (marker "book")
  (let ((book (list number (outline 5))))
    (with-span "indexing" (lambda () (index! (car (cdr book)) book)))
    book))

(define shelf (map read-book (range 0 (string->number (car arguments)))))

(cond ((null? (cdr arguments)) 'done)
      ((equal? (car (cdr arguments)) "wait") (print (range 0 100000)))
      (else (snapshot (car (cdr arguments)))))
