; lemma-10-barycentre (Lemma 10, the proof corrected), at length 1. Written by scripts/regenerate_encodings.py.
; uhatsmt subset 'r = (0 + 1)/2' '0 < r < 1' -n 1
; x_P_C is coordinate C of (r) at position P; sat means refuted.
(set-info :status unsat)
(set-logic QF_LRA)
(declare-const x_1_1 Real)
(assert (let ((t5 (+ (* (- 1.0) x_1_1) (/ 1.0 2.0))))
(let ((t6 (> t5 0.0)))
(let ((t8 (+ x_1_1 (- (/ 1.0 2.0)))))
(let ((t9 (> t8 0.0)))
(let ((t11 (and (not t6) (not t9))))
(let ((t12 (> x_1_1 0.0)))
(let ((t13 (+ (* (- 1.0) x_1_1) 1.0)))
(let ((t14 (> t13 0.0)))
(let ((t15 (and t12 t14)))
(let ((t17 (and t11 (not t15))))
t17)))))))))))
(check-sat)
