//! The parser, mostly by way of the printer.

use crate::languages::ir::{Extent, Function, MemoryHints, Module};

fn only_function(text: &str) -> Function {
    Function::clone(&Module::parse(text).functions[0])
}

fn printed_body(body: &str) -> Vec<String> {
    let text = format!("%pair = type {{ i8, %pair* }}\ndefine void @f() {{\n{body}\nret void\n}}");
    let mut block = only_function(&text).blocks.unwrap().remove(0);
    block.instructions.pop();
    block.instructions.iter().map(ToString::to_string).collect()
}

#[test]
fn instructions_come_back_as_they_were_written() {
    for line in [
        "%r = add nuw nsw <2 x i32> %a, <i32 1, i32 poison>",
        "%r = fcmp fast olt half %a, 0xH3C00",
        "%r = fdiv arcp float %a, %b, !fpmath !{float 2.5}",
        "%r = getelementptr inbounds [4 x i8], ptr addrspace(3) @\"a b\", i32 0, i64 -1",
        "%r = load atomic volatile i32, ptr %p syncscope(\"agent\") acquire, align 4",
        "%r = cmpxchg weak ptr %p, i64 %a, i64 %b seq_cst monotonic",
        "fence syncscope(\"one-as\") acq_rel",
        "store atomic i8 0, ptr %p syncscope(\"no \\22such\\22 scope\") unordered, align 1",
        "%r = atomicrmw uinc_wrap ptr %p, i32 1 monotonic, align 4",
        "%r = alloca <{ i8, i32 }>, i32 %n, align 8, addrspace(5)",
        "%r = call nnan fastcc range(i32 0, 4) i32 @g(ptr byval(i64) %p, i8 signext 1)",
        "store i64 ptrtoint (ptr getelementptr (i8, ptr @g, i64 4) to i64), ptr %p",
        "%r = phi { i1, i8 } [ zeroinitializer, %a ], [ %x, %b ]",
    ] {
        assert_eq!(printed_body(line), [line]);
    }
}

#[test]
fn older_spellings_and_what_has_no_meaning_are_read_past() {
    let body = "%a = load %pair, %pair addrspace(1)* %p, !tbaa !7
        #dbg_value(i32 %a, !1, !DIExpression(), !2)
        tail call void (i32, ...) @g(metadata !DIExpression(1)) nounwind #9 [ \"x\"(i1 0) ]
        fence syncscope(\"workgroup\") release";
    assert_eq!(
        printed_body(body),
        [
            "%a = load { i8, ptr }, ptr addrspace(1) %p",
            "call void @g(metadata !\"\") nounwind",
            "fence syncscope(\"workgroup\") release"
        ]
    );
}

fn hints_of(text: &str) -> Vec<MemoryHints> {
    let function = only_function(text);
    function.instructions().map(|it| *it.hints.clone().unwrap_or_default()).collect()
}

#[test]
fn a_fence_orders_the_spaces_that_its_tags_name() {
    let hints = hints_of(
        r#"define void @f() {
          fence release, !pcsections !1, !mmra !0
          fence acquire ; !mmra !0
          fence release, !mmra !{!"amdgpu-synchronize-as", !"local"}
          ret void, !mmra !{!1, !{!"other", !"local"}}
        }
        !0 = !{!1, !2}
        !1 = !{!"amdgpu-as", !"global"}
        !2 = !{!"amdgpu-as", !"local"}"#,
    );
    let spaces: Vec<_> = hints.iter().map(|it| [it.orders("global"), it.orders("local")]).collect();
    assert_eq!(spaces, [[true, true], [true, true], [false, true], [true, false]]);
}

#[test]
fn types_scopes_and_invariance_keep_an_access_from_a_write() {
    let hints = hints_of(
        r#"define void @f(ptr %p) {
          store i32 0, ptr %p, !tbaa !3, !alias.scope !6
          load i32, ptr %p, !tbaa !3
          load i8, ptr %p, !tbaa !5
          load float, ptr %p, !tbaa !4
          load i32, ptr %p, !noalias !6
          load i32, ptr %p, !invariant.load !{}
          ret void
        }
        !0 = !{!"omnipotent char", !{!"root"}, i64 0}
        !1 = !{!"int", !0, i64 0}
        !2 = !{!"float", !0, i64 0}
        !3 = !{!1, !1, i64 0}
        !4 = !{!2, !2, i64 0}
        !5 = !{!0, !0, i64 0}
        !6 = !{!7}
        !7 = distinct !{!7, !{}}"#,
    );
    let may_alias: Vec<_> = hints[1..6].iter().map(|it| it.may_alias(&hints[0])).collect();
    assert_eq!(may_alias, [true, true, false, false, false]);
}

#[test]
fn what_has_no_name_gets_the_next_number() {
    let text = "define i8 @f(i8, i8 %x) {\ncall i8 @g()\nbr label %3\nadd i8 %0, %2\nret i8 %4\n}";
    let printed = only_function(text).to_string();
    assert!(printed.contains("(i8 %0, i8 %x) {\n1:\n  %2 = call"), "{printed}");
    assert!(printed.contains("3:\n  %4 = add"), "{printed}");
}

#[test]
fn groups_and_nodes_may_be_defined_after_their_use() {
    let function = only_function(
        "define amdgpu_kernel void @\"\\01f\"() #0 !reqd_work_group_size !1 { ret void }
         attributes #0 = { nounwind memory(argmem: read) \"target-cpu\"=\"gfx900\" }
         !1 = !{i32 8, i32 4, i32 1}",
    );
    assert_eq!((function.symbol(), function.attributes.text("target-cpu")), ("f", Some("gfx900")));
    assert_eq!(function.metadata.integers("reqd_work_group_size"), [8, 4, 1]);
}

#[test]
fn an_unreadable_body_names_its_line_and_spares_the_other_functions() {
    let module = Module::parse(
        "define void @f() {\ncallbr void asm \"s_nop\", \"\"()\nret void\n}
         define void @g() { ret void }",
    );
    let errors = module.functions.iter().map(|function| function.blocks.as_ref().err());
    let errors: Vec<_> = errors.map(|error| error.map(ToString::to_string)).collect();
    assert_eq!(errors, [Some("the instruction `callbr` on line 2".to_owned()), None]);
    assert_eq!(module.definitions().count(), 2);
}

#[test]
fn a_type_that_holds_itself_is_refused() {
    let function = only_function("%t = type { %t, %t }\ndefine void @f(%t %a) { ret void }");
    assert!(function.blocks.unwrap_err().what.contains("nesting"));
}

#[test]
fn an_outline_has_headers_and_no_blocks_that_could_pass_for_empty() {
    let text = "define i8 @f(i8 %a) #0 {\n  ret i8 %a\n}\nattributes #0 = { \"key\"=\"value\" }";
    let outline = Module::parse_to(Extent::Outline, text);
    let (function, place) = outline.definitions().next().unwrap();
    assert_eq!((&*function.parameters[0].name, place.last_line), ("a", 3));
    assert_eq!(function.attributes.text("key"), Some("value"));
    assert!(function.blocks.is_err());
}
