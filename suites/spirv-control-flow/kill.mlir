// Kill exists only in fragment shaders. Each of these has one multiply-add that decides whether
// its pixel is discarded, and another that gives the colour of those that live.
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.GlobalVariable @a {location = 0 : i32} : !spirv.ptr<f32, Input>
  spirv.GlobalVariable @b {location = 1 : i32} : !spirv.ptr<f32, Input>
  spirv.GlobalVariable @c {location = 2 : i32} : !spirv.ptr<f32, Input>
  spirv.GlobalVariable @colour {location = 0 : i32} : !spirv.ptr<f32, Output>

  spirv.func @fused_kill() "None" {
    %a_input = spirv.mlir.addressof @a : !spirv.ptr<f32, Input>
    %a = spirv.Load "Input" %a_input : f32
    %b_input = spirv.mlir.addressof @b : !spirv.ptr<f32, Input>
    %b = spirv.Load "Input" %b_input : f32
    %c_input = spirv.mlir.addressof @c : !spirv.ptr<f32, Input>
    %c = spirv.Load "Input" %c_input : f32
    %alpha = spirv.GL.Fma %a, %b, %c : f32
    %discards = spirv.FOrdLessThan %alpha, %a : f32
    spirv.mlir.selection {
      spirv.BranchConditional %discards, ^discard, ^merge
    ^discard:
      spirv.Kill
    ^merge:
      spirv.mlir.merge
    }
    %result = spirv.GL.Fma %alpha, %c, %b : f32
    %output = spirv.mlir.addressof @colour : !spirv.ptr<f32, Output>
    spirv.Store "Output" %output, %result : f32
    spirv.Return
  }
  spirv.EntryPoint "Fragment" @fused_kill, @a, @b, @c, @colour
  spirv.ExecutionMode @fused_kill "OriginUpperLeft"

  spirv.func @split_kill() "None" {
    %a_input = spirv.mlir.addressof @a : !spirv.ptr<f32, Input>
    %a = spirv.Load "Input" %a_input : f32
    %b_input = spirv.mlir.addressof @b : !spirv.ptr<f32, Input>
    %b = spirv.Load "Input" %b_input : f32
    %c_input = spirv.mlir.addressof @c : !spirv.ptr<f32, Input>
    %c = spirv.Load "Input" %c_input : f32
    %alpha_product = spirv.FMul %a, %b {no_contraction} : f32
    %alpha = spirv.FAdd %alpha_product, %c {no_contraction} : f32
    %discards = spirv.FOrdLessThan %alpha, %a : f32
    spirv.mlir.selection {
      spirv.BranchConditional %discards, ^discard, ^merge
    ^discard:
      spirv.Kill
    ^merge:
      spirv.mlir.merge
    }
    %result_product = spirv.FMul %alpha, %c {no_contraction} : f32
    %result = spirv.FAdd %result_product, %b {no_contraction} : f32
    %output = spirv.mlir.addressof @colour : !spirv.ptr<f32, Output>
    spirv.Store "Output" %output, %result : f32
    spirv.Return
  }
  spirv.EntryPoint "Fragment" @split_kill, @a, @b, @c, @colour
  spirv.ExecutionMode @split_kill "OriginUpperLeft"
}
