//! Takes SPIR-V's fragment shaders to pixel shaders, past a translator that reads only kernels.
//!
//! On the way in, a shader becomes an ordinary function that gets a pointer for each input and
//! output, and `Kill` becomes a call. On the way out, a pixel shader is put around that function.
//! It takes the inputs as arguments and returns the outputs, for its epilogue to export.

use itertools::Itertools;
use regex::Captures;

use crate::support::text::static_regex;

const KILL: &str = "spirv_kill";

/// A `spirv.module` with fragment shaders, as mlir-opt prints it.
pub(crate) struct FragmentModule<'t> {
    text: &'t str,
    pub shaders: Vec<&'t str>,
    variables: Vec<InterfaceVariable<'t>>,
}

struct InterfaceVariable<'t> {
    name: &'t str,
    mlir_type: &'t str,
    ir_type: String,
    is_input: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not lowered: a fragment shader's variables must be inputs or outputs of f32")]
pub(crate) struct UnsupportedVariable(String);

pub(crate) fn has_fragment_shaders(text: &str) -> bool {
    static_regex!(r#"(?m)^\s*spirv\.EntryPoint "Fragment""#).is_match(text)
}

fn linkage(name: &str, kind: &str) -> String {
    format!(
        "attributes {{linkage_attributes = \
         #spirv.linkage_attributes<linkage_name = \"{name}\", linkage_type = <{kind}>>}}"
    )
}

impl<'t> InterfaceVariable<'t> {
    fn parse(declaration: &'t str) -> Option<Self> {
        let form =
            static_regex!(r"@(\w+) .*: !spirv\.ptr<(f32|vector<([2-4])xf32>), (Input|Output)>$");
        let found = form.captures(declaration)?;
        let ir_type =
            found.get(3).map_or("float".into(), |it| format!("<{} x float>", it.as_str()));
        let (name, mlir_type) = (found.get(1)?.as_str(), found.get(2)?.as_str());
        Some(Self { name, mlir_type, ir_type, is_input: &found[4] == "Input" })
    }
}

impl<'t> FragmentModule<'t> {
    pub fn parse(text: &'t str) -> Result<Self, UnsupportedVariable> {
        let entries = static_regex!(r#"spirv\.EntryPoint "Fragment" @(\w+)"#).captures_iter(text);
        let shaders = entries.filter_map(|entry| Some(entry.get(1)?.as_str())).collect();
        let lines = text.lines().map(str::trim).filter(|it| it.starts_with("spirv.GlobalVariable"));
        let variable =
            |line| InterfaceVariable::parse(line).ok_or_else(|| UnsupportedVariable(line.into()));
        Ok(Self { text, shaders, variables: lines.map(variable).try_collect()? })
    }

    /// The same functions in OpenCL's dialect of SPIR-V.
    pub fn as_kernel_module(&self) -> String {
        let header = format!(
            "spirv.module Physical64 OpenCL requires \
             #spirv.vce<v1.0, [Kernel, Addresses, Linkage], []> {{\n\
             spirv.func @{KILL}() \"None\" {}",
            linkage(KILL, "Import")
        );
        let text = static_regex!(r"(?m)^\s*spirv\.module .*\{$").replace(self.text, header);
        let of_shaders =
            static_regex!(r"(?m)^\s*spirv\.(GlobalVariable|EntryPoint|ExecutionMode) .*");
        let text = of_shaders.replace_all(&text, "");
        let parameters =
            self.variables.iter().map(|InterfaceVariable { name, mlir_type, .. }| {
                format!("%variable_{name}: !spirv.ptr<{mlir_type}, Function>")
            });
        let parameters = Vec::from_iter(parameters).join(", ");
        let definition = static_regex!(r#"spirv\.func @(\w+)\(\) ("\w+") \{"#);
        let text = definition.replace_all(&text, |found: &Captures| {
            let (body, control) = (format!("{}_body", &found[1]), &found[2]);
            match self.shaders.contains(&&found[1]) {
                true => format!(
                    "spirv.func @{body}({parameters}) {control} {} {{",
                    linkage(&body, "Export")
                ),
                false => found[0].to_owned(),
            }
        });
        let text =
            static_regex!(r#"(, |")(Input|Output)(>|")"#).replace_all(&text, "${1}Function$3");
        let text = static_regex!(r"\bspirv\.GL\.(\w+)")
            .replace_all(&text, |found: &Captures| format!("spirv.CL.{}", found[1].to_lowercase()));
        // Only shaders have this decoration, and the translator lets nothing contract anyway.
        let text = text.replace(" {no_contraction}", "");
        let call = format!("spirv.FunctionCall @{KILL}() : () -> ()\nspirv.Unreachable");
        with_parameters_for_addresses(&text.replace("spirv.Kill", &call))
    }

    /// `ir` is the translation of the kernel module. What it defines is still to be inlined.
    pub fn with_pixel_shaders(&self, ir: &str) -> String {
        let call = static_regex!(r"(?m)call void @spirv_kill\(\).*$");
        let mut ir = call.replace_all(ir, "call void @llvm.amdgcn.kill(i1 false)").into_owned();
        ir.push_str("declare void @llvm.amdgcn.kill(i1)\n");
        ir.extend(self.shaders.iter().map(|name| self.pixel_shader(name)));
        ir
    }

    fn pixel_shader(&self, shader: &str) -> String {
        let (inputs, outputs): (Vec<_>, Vec<_>) = self.variables.iter().partition(|it| it.is_input);
        let result = format!("{{ {} }}", outputs.iter().map(|it| &it.ir_type).join(", "));
        let parameters = inputs.iter().map(|it| format!("{} %{}", it.ir_type, it.name)).join(", ");
        let mut lines = vec![format!("define amdgpu_ps {result} @{shader}({parameters}) {{")];
        for InterfaceVariable { name, ir_type, is_input, .. } in &self.variables {
            lines.push(format!("%{name}.variable = alloca {ir_type}"));
            lines
                .extend(is_input.then(|| format!("store {ir_type} %{name}, ptr %{name}.variable")));
        }
        let pointers =
            self.variables.iter().map(|it| format!("ptr %{}.variable", it.name)).join(", ");
        lines.push(format!("call void @{shader}_body({pointers})"));
        let mut so_far = "poison".to_owned();
        for (index, InterfaceVariable { name, ir_type, .. }) in outputs.into_iter().enumerate() {
            lines.push(format!("%{name} = load {ir_type}, ptr %{name}.variable"));
            lines.push(format!(
                "%{name}.result = insertvalue {result} {so_far}, {ir_type} %{name}, {index}"
            ));
            so_far = format!("%{name}.result");
        }
        format!("{}\nret {result} {so_far}\n}}\n", lines.join("\n"))
    }
}

/// mlir-opt calls the address of `@a` by the name `%a_addr`, with a number if it is taken again.
fn with_parameters_for_addresses(text: &str) -> String {
    let text = static_regex!(r"(?m)^.*= spirv\.mlir\.addressof .*\n").replace_all(text, "");
    static_regex!(r"%(\w+)_addr(_\d+)?\b").replace_all(&text, "%variable_$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_that_is_no_float_is_refused_by_its_declaration() {
        let declaration = "spirv.GlobalVariable @n {location = 0 : i32} : !spirv.ptr<i32, Input>";
        let refusal = FragmentModule::parse(&format!("  {declaration}\n")).err();
        assert_eq!(refusal, Some(UnsupportedVariable(declaration.to_owned())));
    }
}
