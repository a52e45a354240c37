//! What Triton's IR leaves unsaid, and the files around it say.
//!
//! Triton lets the back end fuse any multiply and add, by an option that is only in the JSON beside
//! the IR. And it numbers a kernel's parameters, whose names are in its own IR and in the source.

use std::path::{Path, PathBuf};

use regex::Captures;
use serde::Deserialize;

use crate::support::files::read_text;
use crate::support::text::{split_outside_brackets, static_regex};

#[derive(Default, Deserialize)]
pub(in crate::workflows) struct TritonOptions {
    num_warps: Option<u32>,
    warp_size: Option<u32>,
    /// The bytes of dynamic LDS.
    pub shared: Option<u64>,
    enable_fp_fusion: Option<bool>,
    /// For each of these that a version of Triton knows, it adds a parameter.
    global_scratch_size: Option<u64>,
    profile_scratch_size: Option<u64>,
}

impl TritonOptions {
    /// There are none beside any other file.
    pub fn beside(path: &Path) -> Self {
        let json = read_text(&path.with_extension("json")).unwrap_or_default();
        serde_json::from_str(&json).unwrap_or_default()
    }

    pub fn workgroup(&self) -> Option<[u32; 3]> {
        Some([self.num_warps?.checked_mul(self.warp_size?)?, 1, 1])
    }
}

/// With `contract` on each operation if it may be fused, and with named parameters. Any other IR
/// comes back as it is.
pub(super) fn as_it_is_compiled(path: &Path, ir: String) -> String {
    if path.extension().is_none_or(|it| it != "llir") && !ir.contains(r#"producer: "triton""#) {
        return ir;
    }
    let options = TritonOptions::beside(path);
    let ir = with_named_parameters(path, &ir, &options).unwrap_or(ir);
    match options.enable_fp_fusion {
        Some(false) => ir,
        _ => static_regex!(r"= (fmul|fadd|fsub) ").replace_all(&ir, "= $1 contract ").into_owned(),
    }
}

/// `None` unless some file names just as many as the kernel has. Triton drops an argument that was
/// 1 or `None` when it compiled the kernel, and the source does not show which.
fn with_named_parameters(path: &Path, ir: &str, options: &TritonOptions) -> Option<String> {
    let definition =
        static_regex!(r"(?ms)^(define [^@\n]*amdgpu_kernel void @(\w+)\([^\n]*\{)$(.*?^\})");
    let found = definition.captures(ir)?;
    let (whole, [head, kernel, body]) = found.extract();
    let numbered = static_regex!(r"%(\d+)\b");
    let count = numbered.find_iter(head).count();
    let added = [
        ("global_scratch", options.global_scratch_size),
        ("profile_scratch", options.profile_scratch_size),
    ];
    let added =
        added.into_iter().filter(|(_, size)| size.is_some()).map(|(name, _)| name.to_owned());
    let lists = sources(path, ir).filter_map(|it| parameters_in(&read_text(&it).ok()?, kernel));
    let names: Vec<_> = lists
        .map(|own| own.into_iter().chain(added.clone()).collect())
        .find(|names: &Vec<_>| names.len() == count)?;
    let mut taken = static_regex!(r"%([a-zA-Z_][\w.]*)").captures_iter(whole);
    if count == 0 || taken.any(|it| names.iter().any(|name| *name == it[1])) {
        return None;
    }
    let named = |number: &Captures| match number[1].parse().ok().and_then(|it: usize| names.get(it))
    {
        Some(name) => format!("%{name}"),
        None => number[0].to_owned(),
    };
    // The first block keeps the number that followed the parameters', and every line keeps its own.
    let has_label = static_regex!(r"\A\s*[\w.]+:").is_match(body);
    let label = if has_label { String::new() } else { format!(" {count}:") };
    Some(ir.replacen(whole, &numbered.replace_all(&format!("{head}{label}{body}"), named), 1))
}

/// Triton's own IR, the Python file that the line tables name, and those nearby.
fn sources(path: &Path, ir: &str) -> impl Iterator<Item = PathBuf> {
    let file = static_regex!(r#"!DIFile\(filename: "([^"]+\.py)", directory: "([^"]*)""#);
    let named = file.captures(ir).map(|found| Path::new(&found[2]).join(&found[1]));
    let folders = [path.with_file_name("."), path.with_file_name("..")];
    let nearby =
        folders.into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let nearby =
        nearby.map(|entry| entry.path()).filter(|it| it.extension().is_some_and(|it| it == "py"));
    [path.with_extension("ttir")].into_iter().chain(named).chain(nearby)
}

/// Of a kernel in Python or in Triton's IR, without those that are constants.
fn parameters_in(source: &str, kernel: &str) -> Option<Vec<String>> {
    let comments_and_attributes = static_regex!(r"(?m)(^|\s)#.*|\{[^{}\n]*\}");
    let source = comments_and_attributes.replace_all(source, "");
    let heads = [format!("def {kernel}("), format!("tt.func public @{kernel}(")];
    let start = heads.iter().find_map(|head| Some(source.find(head)? + head.len()))?;
    let mut depth = 1;
    let length = source[start..].find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    let parameters = split_outside_brackets(&source[start..start + length], |c| c == ',');
    let variable = parameters.filter(|it| !it.contains("constexpr") && !it.trim().is_empty());
    let names: Vec<_> = variable
        .map(|it| Some(static_regex!(r"[a-zA-Z_]\w*").find(it)?.as_str().to_owned()))
        .collect::<Option<_>>()?;
    // Older versions number them in their own IR too.
    (names.first()? != "arg0").then_some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_from_python_and_from_tritons_ir() {
        let python = "def other(x): pass\ndef k(\n  out,  # f32, (rows)\n  \
                      n: tl.int32 = max(1, 2),\n  B: tl.constexpr,\n):";
        let own =
            r#"tt.func public @k(%out: !tt.ptr<f32> {a = 1, b = 2} loc("out"(#loc)), %n: i32) {"#;
        for source in [python, own] {
            assert_eq!(parameters_in(source, "k").unwrap(), ["out", "n"]);
        }
        assert_eq!(parameters_in("tt.func public @k(%arg0: i32)", "k"), None);
    }
}
