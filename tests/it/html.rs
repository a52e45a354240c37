//! The HTML report, in headless Chromium.

use std::process::Command;

use crate::support::{MULTIPLY_ADD, Project};

/// The page's visible text after `script` has run in it.
pub fn text_after(project: &Project, script: &str) -> String {
    let driver = format!(
        "<script>{script}; document.body.textContent = document.body.innerText</script></body>"
    );
    project.write("driven.html", project.read("page.html").replace("</body>", &driver));
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args([
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1280,800",
        "--dump-dom",
    ]);
    // Chromium's sandbox refuses to run as root.
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let output = chromium
        .arg(format!("--user-data-dir={}", project.path("profile").display()))
        .arg(project.path("driven.html"))
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap().split_once("<body>").unwrap().1.to_owned()
}

#[test]
fn a_click_shows_the_details_and_filters_narrow_the_map() {
    let project = Project::new();
    project
        .miscompiling_llc("s/v_fma_f32/v_mad_f32/")
        .run("run fma-combine --target gfx803 --denormal ieee --llc ./llc --html page.html")
        .exits(1);
    let click =
        "byId('search').value = 'fma_f32'; draw(); document.querySelector('td .fail').click();
        document.querySelector('mark').textContent += 'MARKED'";
    let text = text_after(&project, click);
    for expected in [
        "✗ mad",
        "define float @fma_f32",
        "Rule",
        "v_mad_f32 v0, v0, v1, v2\nMARKED",
        "-v_fma_f32",
        "allowed  0x",
        "--function fma_f32",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
    assert!(!text.contains("fma_f64"));
}

#[test]
fn hostile_names_stay_text_among_fifteen_thousand_results() {
    let project = Project::new();
    let name = "</script><img src=x onerror=document.write(7*191)>";
    let module: String =
        (0..3750).map(|index| MULTIPLY_ADD.replace("@f", &format!("@f{index}"))).collect();
    project.write("t.ll", module).run("verify t.ll --target gfx900 --samples 1 --json all.json");
    project
        .edit("all.json", "\"f0\"", &format!("\"{name}\""))
        .run("report all.json --html page.html");
    let text = text_after(
        &project,
        "byId('totals').append(` rows: ${document.querySelectorAll('tbody tr').length}`)",
    );
    assert!(text.contains("&lt;/script&gt;&lt;img") && !text.contains("1337"), "{}", &text[..500]);
    assert!(
        text.contains("15000 pass")
            && text.contains("rows: 400")
            && text.contains("3350 rows left")
    );
}

#[test]
fn it_opens_on_the_failures_and_the_default_columns_fit_a_laptop() {
    let project = Project::new().sharing_cache();
    let wrong = "define half @g(float %a, float %b) {\n  %p = fmul float %a, %b\n  \
                 %h = fptrunc float %p to half\n  ret half %h\n}\n";
    project.write("t.ll", [MULTIPLY_ADD, wrong].concat()).run("verify t.ll --html page.html");
    let measure = "const overflow = byId('map').scrollWidth - byId('map').clientWidth;
        const tops = new Set([...document.querySelectorAll('section')].map(it => it.offsetTop));
        byId('totals').append(` ${innerWidth} overflow ${overflow} rows ${tops.size}`)";
    let text = text_after(&project, measure);
    let position = |words: &str| text.find(words).unwrap_or_else(|| panic!("{words}: {text}"));
    assert!(position("Failures, by cause") < position("zero-sign-lost ("));
    assert!(position("zero-sign-lost (") < position("preserve-sign\t"));
    for expected in ["1280 overflow 0 rows 1", "Witness", "define half @g", "_mixlo_f16"] {
        position(expected);
    }
}
