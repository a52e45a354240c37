// A split multiply-add in every arm of each control-flow construct. The arms differ in their
// operands, so that llc cannot merge them.
spirv.module Physical64 OpenCL requires #spirv.vce<v1.0, [Kernel, Addresses, Linkage], []> {
  // ReturnValue
  spirv.func @split_return_value(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_return_value", linkage_type = <Export>>} {
    %result_product = spirv.FMul %a, %b : f32
    %result = spirv.FAdd %result_product, %c : f32
    spirv.ReturnValue %result : f32
  }

  // Return, with the result stored
  spirv.func @split_return(%a: f32, %b: f32, %c: f32, %n: i32, %out: !spirv.ptr<f32, CrossWorkgroup>) "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_return", linkage_type = <Export>>} {
    %result_product = spirv.FMul %a, %b : f32
    %result = spirv.FAdd %result_product, %c : f32
    spirv.Store "CrossWorkgroup" %out, %result : f32
    spirv.Return
  }

  // Branch, with one result passed on as a block argument
  spirv.func @split_branch(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_branch", linkage_type = <Export>>} {
    %first_product = spirv.FMul %a, %b : f32
    %first = spirv.FAdd %first_product, %c : f32
    spirv.Branch ^next(%first : f32)
  ^next(%passed: f32):
    %second_product = spirv.FMul %passed, %b : f32
    %second = spirv.FAdd %second_product, %c : f32
    spirv.ReturnValue %second : f32
  }

  // BranchConditional with weights
  spirv.func @split_branch_conditional(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_branch_conditional", linkage_type = <Export>>} {
    %zero = spirv.Constant 0 : i32
    %is_zero = spirv.IEqual %n, %zero : i32
    spirv.BranchConditional %is_zero [1, 9], ^rare, ^usual
  ^rare:
    %first_product = spirv.FMul %a, %b : f32
    %first = spirv.FAdd %first_product, %c : f32
    spirv.ReturnValue %first : f32
  ^usual:
    %second_product = spirv.FMul %b, %c : f32
    %second = spirv.FAdd %second_product, %a : f32
    spirv.ReturnValue %second : f32
  }

  // Switch
  spirv.func @split_switch(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_switch", linkage_type = <Export>>} {
    spirv.Switch %n : i32, [
      default: ^other,
      1: ^one,
      2: ^two
    ]
  ^one:
    %first_product = spirv.FMul %a, %b : f32
    %first = spirv.FAdd %first_product, %c : f32
    spirv.ReturnValue %first : f32
  ^two:
    %second_product = spirv.FMul %b, %c : f32
    %second = spirv.FAdd %second_product, %a : f32
    spirv.ReturnValue %second : f32
  ^other:
    %third_product = spirv.FMul %c, %a : f32
    %third = spirv.FAdd %third_product, %b : f32
    spirv.ReturnValue %third : f32
  }

  // FunctionCall, with a multiply-add on each side
  spirv.func @split_call(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_call", linkage_type = <Export>>} {
    %before_product = spirv.FMul %a, %b : f32
    %before = spirv.FAdd %before_product, %c : f32
    %called = spirv.FunctionCall @split_return_value(%before, %b, %c, %n) : (f32, f32, f32, i32) -> f32
    %after_product = spirv.FMul %called, %b : f32
    %after = spirv.FAdd %after_product, %c : f32
    spirv.ReturnValue %after : f32
  }

  // A selection, whose merge yields either arm's result
  spirv.func @split_selection(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_selection", linkage_type = <Export>>} {
    %zero = spirv.Constant 0 : i32
    %is_zero = spirv.IEqual %n, %zero : i32
    %result = spirv.mlir.selection -> f32 {
      spirv.BranchConditional %is_zero, ^then, ^else
    ^then:
      %first_product = spirv.FMul %a, %b : f32
      %first = spirv.FAdd %first_product, %c : f32
      spirv.Branch ^merge(%first : f32)
    ^else:
      %second_product = spirv.FMul %b, %c : f32
      %second = spirv.FAdd %second_product, %a : f32
      spirv.Branch ^merge(%second : f32)
    ^merge(%chosen: f32):
      spirv.mlir.merge %chosen : f32
    }
    spirv.ReturnValue %result : f32
  }

  // A loop that evaluates a polynomial, with one step in its body and one in its continue block
  spirv.func @split_loop(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_loop", linkage_type = <Export>>} {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    %latest = spirv.Variable : !spirv.ptr<f32, Function>
    spirv.mlir.loop {
      spirv.Branch ^header(%zero, %a : i32, f32)
    ^header(%turn: i32, %value: f32):
      spirv.Store "Function" %latest, %value : f32
      %goes_on = spirv.SLessThan %turn, %n : i32
      spirv.BranchConditional %goes_on, ^body, ^merge
    ^body:
      %first_product = spirv.FMul %value, %b : f32
      %first = spirv.FAdd %first_product, %c : f32
      spirv.Branch ^continue
    ^continue:
      %second_product = spirv.FMul %first, %b : f32
      %second = spirv.FAdd %second_product, %a : f32
      %next = spirv.IAdd %turn, %one : i32
      spirv.Branch ^header(%next, %second : i32, f32)
    ^merge:
      spirv.mlir.merge
    }
    %result = spirv.Load "Function" %latest : f32
    spirv.ReturnValue %result : f32
  }

  // Unreachable in the other arm
  spirv.func @split_unreachable(%a: f32, %b: f32, %c: f32, %n: i32) -> f32 "None"
      attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "split_unreachable", linkage_type = <Export>>} {
    %zero = spirv.Constant 0 : i32
    %is_zero = spirv.IEqual %n, %zero : i32
    spirv.BranchConditional %is_zero, ^never, ^always
  ^never:
    spirv.Unreachable
  ^always:
    %result_product = spirv.FMul %a, %b : f32
    %result = spirv.FAdd %result_product, %c : f32
    spirv.ReturnValue %result : f32
  }
}
