//! The names that C++ source gives to functions, such as the kernels of HIP.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, Symbol};

use super::text::static_regex;

fn demangled(symbol: &str, options: DemangleOptions) -> Option<String> {
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok())??;
    let name = parsed.demangle_with_options(&options.no_return_type()).ok()?;
    // Nobody writes the type before a template's number.
    Some(static_regex!(r"\([a-z ]+\)(-?[0-9])").replace_all(&name, "$1").into_owned())
}

/// Such as `blas::axpy<float>`. Any other symbol is its own name.
pub(crate) fn source_name(symbol: &str) -> Cow<'_, str> {
    demangled(symbol, DemangleOptions::new().no_params()).map_or(symbol.into(), Into::into)
}

/// `name` may be the symbol. Otherwise it may leave out the parameters, the template's arguments
/// and the namespaces, and then stands for all that fit.
pub(crate) fn is_called(symbol: &str, name: &str) -> bool {
    let without_blanks = |text: &str| text.replace(' ', "");
    let fits = |whole: String| {
        let (whole, name) = (without_blanks(&whole), without_blanks(name));
        whole.match_indices(&name).any(|(start, _)| {
            let (before, after) = (&whole[..start], &whole[start + name.len()..]);
            let is_outermost =
                |open, close| before.matches(open).count() == before.matches(close).count();
            (before.is_empty()
                || (before.ends_with("::") && is_outermost('<', '>') && is_outermost('(', ')')))
                && (after.is_empty() || after.starts_with(['<', '(']))
        })
    };
    symbol == name || demangled(symbol, DemangleOptions::new()).is_some_and(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_leave_out_what_stands_around_it_but_no_part_of_itself() {
        let symbol = "_ZN4blas4axpyIfEEvPT_i";
        assert_eq!([symbol, "_Zebra"].map(source_name), ["blas::axpy<float>", "_Zebra"]);
        assert_eq!(source_name("_Z4tileILj16EEvv"), "tile<16>");
        for name in [symbol, "axpy", "blas::axpy", "axpy<float>", "axpy<float>(float*,int)"] {
            assert!(is_called(symbol, name), "{name}");
        }
        for name in ["", "blas", "xpy", "axp", "axpy<double>", "float"] {
            assert!(!is_called(symbol, name), "{name}");
        }
    }
}
