# Every spelling.
alphabet a, b, c, 0, w0, '('
(a|b)+ [a-c]? \(*
  (?:\d | 'w0'){1,2}
| [^a] . () c{2,} ε
| \w{2}
