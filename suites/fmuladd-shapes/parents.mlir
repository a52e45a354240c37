// One function for each kind of parent that an fmuladd can have.

llvm.func @plain(%a: f32, %b: f32, %c: f32) -> f32 {
  %first = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
  %result = llvm.intr.fmuladd(%first, %b, %c) : (f32, f32, f32) -> f32
  llvm.return %result : f32
}

// Types and fast-math flags have to survive.
llvm.func @typed_half(%a: f16, %b: f16, %c: f16) -> f16 {
  %result = llvm.intr.fmuladd(%a, %b, %c) {fastmathFlags = #llvm.fastmath<contract>} : (f16, f16, f16) -> f16
  llvm.return %result : f16
}

llvm.func @typed_double(%a: f64, %b: f64, %c: f64) -> f64 {
  %result = llvm.intr.fmuladd(%a, %b, %c) {fastmathFlags = #llvm.fastmath<fast>} : (f64, f64, f64) -> f64
  llvm.return %result : f64
}

llvm.func @typed_vector(%a: vector<4xf32>, %b: vector<4xf32>, %c: vector<4xf32>) -> vector<4xf32> {
  %result = llvm.intr.fmuladd(%a, %b, %c) {fastmathFlags = #llvm.fastmath<nnan, contract>} : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  llvm.return %result : vector<4xf32>
}

// Attributes that state nothing which the shapes cannot restate.
llvm.func @envelope_contract_off(%a: f32, %b: f32, %c: f32) -> f32 attributes {fp_contract = "off"} {
  %result = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
  llvm.return %result : f32
}

llvm.func @envelope_ieee(%a: f32, %b: f32, %c: f32) -> f32
    attributes {denormal_fpenv = #llvm.denormal_fpenv<default_output_mode = ieee, default_input_mode = ieee,
                                                      float_output_mode = ieee, float_input_mode = ieee>} {
  %result = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
  llvm.return %result : f32
}

llvm.func @envelope_other_cpu(%a: f32, %b: f32, %c: f32) -> f32
    attributes {passthrough = ["nofree", ["target-cpu", "generic-rv64"]]} {
  %result = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
  llvm.return %result : f32
}

// Other arithmetic stays as it is.
llvm.func @mixed(%a: f32, %b: f32, %c: f32) -> f32 {
  %square = llvm.fmul %c, %c : f32
  %sum = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
  %result = llvm.fsub %sum, %square : f32
  llvm.return %result : f32
}

func.func @native(%a: f64, %b: f64, %c: f64) -> f64 {
  %result = llvm.intr.fmuladd(%a, %b, %c) : (f64, f64, f64) -> f64
  return %result : f64
}

func.func @nested(%unchanged: f32) -> f32 {
  builtin.module {
    llvm.func @nested_inner(%a: f32, %b: f32, %c: f32) -> f32 {
      %result = llvm.intr.fmuladd(%a, %b, %c) : (f32, f32, f32) -> f32
      llvm.return %result : f32
    }
  }
  return %unchanged : f32
}

// These have no choice left, in either shape.
llvm.func @already_fused(%a: f32, %b: f32, %c: f32) -> f32 {
  %result = math.fma %a, %b, %c : f32
  llvm.return %result : f32
}

llvm.func @already_split(%a: f32, %b: f32, %c: f32) -> f32 {
  %product = arith.mulf %a, %b : f32
  %result = arith.addf %product, %c : f32
  llvm.return %result : f32
}
