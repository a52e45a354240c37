; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s

define i32 @scaled(i32 %a, i32 %b) {
  %eighth = ashr i32 %a, 3
  %r = mul i32 %eighth, %b
  ret i32 %r
}

define i32 @sign_bit(i32 %a) {
  %sign = ashr i32 %a, 31
  %r = sub i32 0, %sign
  ret i32 %r
}

define i32 @halved(i32 %a) {
  %r = lshr i32 %a, 1
  ret i32 %r
}

define i32 @halved_mode() {
  %mode = call i32 @llvm.amdgcn.s.getreg(i32 30725)
  %r = lshr i32 %mode, 1
  ret i32 %r
}
