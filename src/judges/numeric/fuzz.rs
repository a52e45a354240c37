//! The entry point for fuzzing the IR's parser, printer and interpreter.

use std::sync::Arc;

use super::Judge;
use crate::languages::assembly::Listing;
use crate::languages::source::{Source, SourceKind};
use crate::languages::spelling::up_to_22;
use crate::model::{Cancellation, Cell, Denormal, Search, Selector, Target};

/// Judges each function of `text` against code that only returns.
pub fn ir(text: &str) {
    let source = Source::new(SourceKind::Ir, up_to_22(text.to_owned()));
    let listing = Arc::new(Listing::parse("f:\ns_setpc_b64 s[30:31]\n".to_owned()));
    let emitted = listing.emitted("f").expect("the listing has it");
    let target = Target::of_chip("gfx900").into();
    let cell = Cell::new(target, Denormal::Ieee, Selector::Sdag);
    let (mut judge, search) =
        (Judge::new(&source, &cell, 22, &[]), Search { samples: 2, ..Search::default() });
    for function in source.functions() {
        function.ir.iter().for_each(|ir| drop(ir.to_string()));
        judge.judge(&function.name, &emitted, &[], &search, &Cancellation::default());
    }
}
