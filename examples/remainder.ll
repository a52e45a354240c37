; llc 13 to 22 compile this wrongly: 16777214 % 15 is 14, and their code gives 16777215.

define i64 @remainder(i64 %a) {
  %low = and i64 %a, 16777215
  %r = urem i64 %low, 15
  ret i64 %r
}
