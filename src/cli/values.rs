//! How the library's enums are spelled as the values of flags, with the help for each.

use clap::builder::PossibleValue;

use crate::languages::mlir::FmuladdChoice;
use crate::model::{Check, Denormal, Selector};

/// What `#[derive(ValueEnum)]` would do, for types that know nothing of clap.
macro_rules! value_enum {
    ($type:ty { $($variant:ident = $name:literal: $help:literal,)* }) => {
        impl clap::ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),*]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$variant => PossibleValue::new($name).help($help),)*
                })
            }
        }
    };
}

value_enum!(Check {
    Shape = "shape": "The multiply-adds became the forms that the rules call for",
    Golden = "golden": "The text is what `bless` recorded",
    Numeric = "numeric": "The emitted code computes a value that the IR permits",
    Run = "run": "A RUN line succeeds",
});

value_enum!(Denormal {
    Ieee = "ieee": "Denormals are kept",
    PreserveSign = "preserve-sign": "f32 denormals are flushed; f16 and f64 ones are kept",
    PreserveSignAll = "preserve-sign-all": "All denormals are flushed",
});

value_enum!(Selector {
    Sdag = "sdag": "SelectionDAG",
    Gisel = "gisel": "GlobalISel",
});

value_enum!(FmuladdChoice {
    Fused = "fused": "One math.fma",
    Split = "split": "arith.mulf and arith.addf, which nothing may fuse again",
});
