// Kill exists only in fragment shaders, which no route lowers. This is serialized and validated.
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.func @fused_kill() "None" {
    %a = spirv.Constant 1.5 : f32
    %result = spirv.GL.Fma %a, %a, %a : f32
    %discards = spirv.FOrdLessThan %result, %a : f32
    spirv.mlir.selection {
      spirv.BranchConditional %discards, ^discard, ^merge
    ^discard:
      spirv.Kill
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "Fragment" @fused_kill
  spirv.ExecutionMode @fused_kill "OriginUpperLeft"

  spirv.func @split_kill() "None" {
    %a = spirv.Constant 1.5 : f32
    %product = spirv.FMul %a, %a {no_contraction} : f32
    %result = spirv.FAdd %product, %a {no_contraction} : f32
    %discards = spirv.FOrdLessThan %result, %a : f32
    spirv.mlir.selection {
      spirv.BranchConditional %discards, ^discard, ^merge
    ^discard:
      spirv.Kill
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "Fragment" @split_kill
  spirv.ExecutionMode @split_kill "OriginUpperLeft"
}
