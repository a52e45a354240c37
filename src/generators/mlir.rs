//! Draws modules of one to four functions, most of them with `llvm.intr.fmuladd`.

use std::fmt::Write;

use fastrand::Rng;

const SCALARS: [&str; 2] = ["f32", "f64"];
const ALL_TYPES: [&str; 5] = ["f32", "f64", "f16", "vector<4xf32>", "vector<8xf64>"];
const FLAG_SETS: [&str; 5] = ["", "contract", "nnan, contract", "nnan, ninf, nsz", "fast"];

/// What Clang puts on ordinary functions. None of them stands in the way of a shape.
const ENVELOPES: [&str; 3] = [
    r#"fp_contract = "off""#,
    "denormal_fpenv = #llvm.denormal_fpenv<default_output_mode = ieee, default_input_mode = ieee, \
     float_output_mode = ieee, float_input_mode = ieee>",
    concat!(
        r#"passthrough = ["nofree", "norecurse", "nosync", ["min-legal-vector-width", "0"], "#,
        r#"["no-trapping-math", "true"], ["stack-protector-buffer-size", "8"], "#,
        r#"["target-cpu", "generic-rv64"]]"#
    ),
];

/// `prefix` starts each function's name, so that modules can be put together.
pub(crate) fn generate(seed: u64, prefix: &str) -> String {
    let mut generator = ModuleGenerator { rng: Rng::with_seed(seed), prefix };
    (0..generator.rng.u32(1..=4)).map(|index| generator.parent(index)).collect()
}

struct ModuleGenerator<'a> {
    rng: Rng,
    prefix: &'a str,
}

struct DrawnFunction<'a> {
    dialect: &'a str,
    name: String,
    ty: &'a str,
    parameters: String,
    attributes: String,
    body: String,
    /// The value that is returned.
    result: String,
}

impl<'a> DrawnFunction<'a> {
    fn new(name: String, ty: &'a str) -> Self {
        let parameters = format!("%x: {ty}, %y: {ty}, %z: {ty}");
        Self {
            dialect: "llvm",
            name,
            ty,
            parameters,
            attributes: String::new(),
            body: String::new(),
            result: "%x".to_owned(),
        }
    }

    fn compute(mut self, result: &str, operation: &str) -> Self {
        let _ = writeln!(self.body, "  {result} = {operation} : {}", self.ty);
        Self { result: result.to_owned(), ..self }
    }

    /// Each link multiplies the one before.
    fn chain(mut self, length: u32, flags: &str) -> Self {
        let attribute = if flags.is_empty() {
            String::new()
        } else {
            format!(" {{fastmathFlags = #llvm.fastmath<{flags}>}}")
        };
        for link in 0..length {
            let (ty, previous) =
                (self.ty, std::mem::replace(&mut self.result, format!("%r{link}")));
            let _ = writeln!(
                self.body,
                "  %r{link} = llvm.intr.fmuladd({previous}, %y, %z){attribute} : ({ty}, \
                 {ty}, {ty}) -> {ty}"
            );
        }
        self
    }

    fn text(&self) -> String {
        let Self { dialect, name, ty, parameters, attributes, body, result } = self;
        let terminator = if *dialect == "llvm" { "llvm.return" } else { "return" };
        format!(
            "{dialect}.func @{name}({parameters}) -> {ty}{attributes} {{\n\
             {body}  {terminator} {result} : {ty}\n}}\n\n"
        )
    }
}

impl ModuleGenerator<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    fn parent(&mut self, index: u32) -> String {
        let prefix = self.prefix;
        let name = |kind: &str| format!("{prefix}{kind}_{index}");
        let (scalar, flags, short, long) =
            (self.pick(&SCALARS), self.pick(&FLAG_SETS), self.rng.u32(1..=2), self.rng.u32(1..=3));
        let function = match self.rng.u32(..7) {
            0 => DrawnFunction::new(name("plain"), "f32").chain(long, ""),
            1 => DrawnFunction::new(name("typed"), self.pick(&ALL_TYPES)).chain(long, flags),
            2 => {
                let attributes = format!("\n    attributes {{{}}}", self.pick(&ENVELOPES));
                DrawnFunction {
                    attributes,
                    ..DrawnFunction::new(name("envelope"), scalar).chain(short, flags)
                }
            }
            3 => {
                let mut mixed = DrawnFunction::new(name("mixed"), scalar);
                mixed.parameters.push_str(", %i: i32");
                mixed.body = format!(
                    "  %scaled = llvm.fmul %x, %y : {scalar}\n  %counted = llvm.add %i, %i : i32\n"
                );
                mixed
                    .chain(short, "")
                    .compute("%blended", &format!("llvm.fadd %r{}, %scaled", short - 1))
            }
            4 => DrawnFunction {
                dialect: "func",
                ..DrawnFunction::new(name("native"), scalar).chain(short, "")
            },
            5 => {
                let inner = DrawnFunction::new(format!("{prefix}inner_nested_{index}"), "f32")
                    .chain(short, "")
                    .text();
                let inner: String =
                    inner.trim_end().lines().map(|line| format!("    {line}\n")).collect();
                let (parameters, body) =
                    ("%a: f32".to_owned(), format!("  builtin.module {{\n{inner}  }}\n"));
                DrawnFunction {
                    dialect: "func",
                    parameters,
                    body,
                    result: "%a".to_owned(),
                    ..DrawnFunction::new(name("nested"), "f32")
                }
            }
            _ => match self.rng.u32(..4) {
                0 => {
                    let parameters = format!("%x: {scalar}, %y: {scalar}");
                    DrawnFunction {
                        parameters,
                        ..DrawnFunction::new(name("ordinary"), scalar)
                            .compute("%sum", "llvm.fadd %x, %y")
                    }
                }
                1 => {
                    DrawnFunction::new(name("fused"), scalar).compute("%fma", "math.fma %x, %y, %z")
                }
                2 => DrawnFunction::new(name("split"), scalar)
                    .compute("%prod", "arith.mulf %x, %y")
                    .compute("%sum", "arith.addf %prod, %z"),
                _ => return String::new(),
            },
        };
        function.text()
    }
}
