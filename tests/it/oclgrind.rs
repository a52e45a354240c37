//! `launch` beside Oclgrind, which looks for the same faults of an OpenCL kernel on an abstract
//! device.

use std::collections::BTreeSet;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::launch::{MarkedKernel, faulty_cases, kinds_and_lines, launched, marked_kernels};
use crate::support::{Outcome, Project, repository};

/// How Oclgrind's messages start, each with our name for the fault.
const KINDS: [(&str, &str); 8] = [
    ("Invalid read", "out-of-bounds"),
    ("Invalid write", "out-of-bounds"),
    ("exceeds static array size", "out-of-bounds"),
    ("data race", "race"),
    ("ninitialized", "uninitialised"),
    ("Controlflow depends on", "uninitialised"),
    ("Work-group divergence", "barrier-divergence"),
    ("source pointer is not aligned", "misaligned"),
];

/// The file from which `oclgrind-kernel` takes the launch that these flags describe.
fn simulation(source: &str, MarkedKernel { name, flags, .. }: &MarkedKernel) -> String {
    let flag = |pattern: &str| Regex::new(pattern).unwrap().captures(flags).unwrap()[1].to_owned();
    let [groups, size] =
        ["grid", "workgroup"].map(|it| flag(&format!(r"--{it} (\d+)")).parse::<u32>().unwrap());
    let mut text = format!("k.cl\n{name}\n{} 1 1\n{size} 1 1\n", groups * size);
    let parameters =
        Regex::new(&format!(r"void {name}\((.*)\)")).unwrap().captures(source).unwrap();
    let buffer = Regex::new(r"(\w)(\d+)\[(\d+)\]=?(.*)").unwrap();
    for parameter in parameters[1].split(',') {
        let value = flag(&format!(r"--arg {}=(\S+)", parameter.rsplit(['*', ' ']).next().unwrap()));
        let Some(buffer) = buffer.captures(&value) else {
            text += &format!("<size=4 int> {value}\n");
            continue;
        };
        let [letter, bits, length, numbers] = buffer.extract().1;
        let length: usize = length.parse().unwrap();
        let bytes = length * bits.parse::<usize>().unwrap() / 8;
        let ty = if letter == "f" {
            "float"
        } else if bits == "8" {
            "uchar"
        } else {
            "int"
        };
        let values = Vec::from_iter(numbers.split(',').cycle().take(length)).join(" ");
        text += &match numbers {
            _ if parameter.contains("local") => format!("<size={bytes}>\n"),
            "" => format!("<size={bytes} {ty} noinit>\n"),
            _ => format!("<size={bytes} {ty}> {values}\n"),
        };
    }
    text
}

/// Gives how many kernels Oclgrind has found at fault. `portable` is the source as it takes it.
fn compare(source: &str, portable: &str, kernels: &[MarkedKernel]) -> usize {
    let (project, mut found) = (Project::new(), 0);
    project.write("ours.cl", source).write("k.cl", portable);
    for kernel @ MarkedKernel { name, flags, .. } in kernels {
        project.write("k.sim", simulation(source, kernel));
        let mut oclgrind = Command::new("oclgrind-kernel");
        oclgrind.args(["--data-races", "--uninitialized", "k.sim"]).current_dir(project.path("."));
        let said = Outcome::of(&mut oclgrind).exits(0).text;
        let theirs: BTreeSet<_> =
            KINDS.iter().filter(|it| said.contains(it.0)).map(|it| it.1).collect();
        let launch = format!("launch ours.cl --target gfx942 --function {name} {flags}");
        let (_, json): (_, Value) = launched(&project, &launch);
        let ours = kinds_and_lines(&json["faults"]);
        // After a race or a stray read, it also calls the value unset.
        let is_found =
            |kind: &&str| ours.iter().any(|it| it.0 == *kind || *kind == "uninitialised");
        assert!(theirs.iter().all(is_found), "{name}: {ours:?} against\n{said}");
        found += usize::from(!theirs.is_empty());
    }
    found
}

#[test]
fn whatever_oclgrind_finds_in_the_fixtures_is_found() {
    let source = std::fs::read_to_string(repository("tests/fixtures/launch/faults.cl")).unwrap();
    let mut kernels = marked_kernels(&source);
    // It also accuses some of the others, such as any that builds a vector from its elements.
    kernels.retain(|kernel| !kernel.faults.is_empty());
    // It has only OpenCL 1.2.
    assert!(compare(&source, &source.replace("work_group_reduce_add", ""), &kernels) >= 12);
}

#[test]
#[ignore = "needs ../shared"]
fn whatever_oclgrind_finds_in_the_faulty_kernels_is_found() {
    for (file, _, kernel) in faulty_cases().into_iter().filter(|it| it.0.ends_with(".cl")) {
        let source = std::fs::read_to_string(file).unwrap();
        let portable = source
            .replace("__builtin_amdgcn_workitem_id_x()", "get_local_id(0)")
            .replace("__builtin_amdgcn_workgroup_id_x()", "get_group_id(0)")
            .replace("BARRIER();", "barrier(CLK_LOCAL_MEM_FENCE);");
        assert_eq!(compare(&source, &portable, &[kernel]), 1);
    }
}
