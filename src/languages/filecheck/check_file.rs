//! Parses a check file, with the definitions and implicit checks from the command line.

use std::borrow::Cow;

use super::directive::{Directive, DirectiveForm, DirectiveKind};
use super::excerpt::Excerpt;
use super::expression::NumericParser;
use super::pattern::Pattern;
use super::pattern_parser::PatternParser;
use super::syntax_error::PatternError;
use super::variables::{VariableDeclarations, VariableValues, eat_name, is_pseudo};
use super::{Options, SyntaxError, directive, whitespace};
use crate::support::text::{join, skip_blanks, split_once, trim_blanks_end};

/// The directives of one check file, ready to be matched against any number of inputs.
pub struct CheckFile<'t> {
    pub(super) text: &'t [u8],
    pub(super) options: Options,
    pub(super) checks: Vec<CheckDirective<'t>>,
    pub(super) implicit_nots: Vec<CheckDirective<'t>>,
    pub(super) defined: VariableValues,
    warnings: Vec<SyntaxError>,
}

pub(super) struct CheckDirective<'t> {
    pub kind: DirectiveKind,
    pub pattern: Pattern<'t>,
    pub origin: DirectiveOrigin,
}

pub(super) enum DirectiveOrigin {
    /// With the offsets at which its name and its pattern start.
    File { line: usize, name: usize, pattern: usize },
    /// An index into the `--implicit-check-not` patterns.
    CommandLine(usize),
}

impl<'t> CheckFile<'t> {
    /// Parses `text`, which need not be UTF-8.
    ///
    /// # Errors
    /// On all that makes FileCheck refuse a check file, an unused prefix included.
    pub fn parse(text: &'t [u8], options: &Options) -> Result<Self, SyntaxError> {
        options.validate_prefixes()?;
        let mut file = Self {
            text,
            options: options.clone(),
            checks: Vec::new(),
            implicit_nots: Vec::new(),
            defined: VariableValues::default(),
            warnings: Vec::new(),
        };
        let mut declarations = VariableDeclarations::default();
        for definition in &options.definitions {
            define(definition, &mut declarations, &mut file.defined)
                .map_err(|error| SyntaxError::at(Excerpt::of_flag("-D", definition), error))?;
        }
        file.add_implicit_nots(&mut declarations);
        file.add_directives(&mut declarations)?;
        Ok(file)
    }

    /// Mistakes that FileCheck reports without failing.
    pub(crate) fn warnings(&self) -> &[SyntaxError] {
        &self.warnings
    }

    /// As in LLVM, a malformed pattern is reported and its well-formed start still applies.
    fn add_implicit_nots(&mut self, declarations: &mut VariableDeclarations) {
        for (index, written) in self.options.implicit_check_not.iter().enumerate() {
            let text =
                if self.options.keeps_outer_blanks() { written } else { trim_blanks_end(written) };
            let mut parser = PatternParser::new(&self.options, declarations, None);
            let form = DirectiveForm { kind: DirectiveKind::Not, literal: false };
            let pattern = parser.parse(Cow::Owned(text.to_vec()), form).unwrap_or_else(|error| {
                self.warnings.push(SyntaxError::at(
                    Excerpt::of_flag("--implicit-check-not=", written),
                    error,
                ));
                parser.parsed_so_far()
            });
            self.implicit_nots.push(CheckDirective {
                kind: DirectiveKind::Not,
                pattern,
                origin: DirectiveOrigin::CommandLine(index),
            });
        }
    }

    fn add_directives(
        &mut self,
        declarations: &mut VariableDeclarations,
    ) -> Result<(), SyntaxError> {
        let prefixes = self.options.effective_check_prefixes();
        let directives =
            directive::scan(self.text, &prefixes, &self.options.effective_comment_prefixes());
        let mut used = vec![false; prefixes.len()];
        let mut follows_a_match = false;
        for directive in directives {
            used[directive.prefix] = true;
            let check = self.parse_check(directive, declarations, follows_a_match)?;
            follows_a_match |= !matches!(check.kind, DirectiveKind::Dag | DirectiveKind::Not);
            self.checks.push(check);
        }
        let unused: Vec<_> = prefixes
            .iter()
            .zip(used)
            .filter(|(_, used)| !used)
            .map(|(name, _)| format!("'{name}:'"))
            .collect();
        let implicit_only =
            !self.implicit_nots.is_empty() && self.options.check_prefixes.is_empty();
        let tolerated = self.options.allow_unused_prefixes && !self.checks.is_empty();
        if unused.is_empty() || implicit_only || tolerated {
            return Ok(());
        }
        let noun = if unused.len() == 1 { "prefix" } else { "prefixes" };
        Err(SyntaxError::general(format!(
            "no check strings found with {noun} {}",
            join(unused, ", ")
        )))
    }

    fn parse_check(
        &self,
        mut directive: Directive,
        declarations: &mut VariableDeclarations,
        follows_a_match: bool,
    ) -> Result<CheckDirective<'t>, SyntaxError> {
        let error_at = |offset, error| SyntaxError::at(Excerpt::of_file(self.text, offset), error);
        let misplaced = |message: &str| error_at(directive.name.start, PatternError::new(message));
        let form = directive.form.map_err(|malformed| misplaced(&malformed.to_string()))?;
        let mut written = &self.text[directive.pattern.clone()];
        if !self.options.keeps_outer_blanks() {
            skip_blanks(&mut written);
            directive.pattern.start = directive.pattern.end - written.len();
            written = trim_blanks_end(written);
        }
        let pattern = PatternParser::new(&self.options, declarations, Some(directive.line))
            .parse(whitespace::canonical_pattern(written, &self.options), form)
            .map_err(|error| {
                error_at(
                    directive.pattern.start
                        + whitespace::written_offset(written, error.offset, &self.options),
                    error,
                )
            })?;
        match form.kind {
            DirectiveKind::Label if !pattern.suits_a_label() => {
                Err(misplaced("a LABEL cannot define or use a variable"))
            }
            DirectiveKind::Next | DirectiveKind::Same | DirectiveKind::Empty
                if !follows_a_match =>
            {
                Err(misplaced("this directive needs an earlier one to follow"))
            }
            kind => Ok(CheckDirective {
                kind,
                pattern,
                origin: DirectiveOrigin::File {
                    line: directive.line,
                    name: directive.name.start,
                    pattern: directive.pattern.start,
                },
            }),
        }
    }
}

fn define(
    definition: &[u8],
    declarations: &mut VariableDeclarations,
    values: &mut VariableValues,
) -> Result<(), PatternError> {
    let (mut target, value) = split_once(definition, b'=')
        .ok_or_else(|| PatternError::new("the definition has no '='"))?;
    if let Some(target) = target.strip_prefix(b"#") {
        let block =
            NumericParser::new(&[target, b":", value].concat(), declarations, None).block()?;
        let (name, expression) = block
            .defines
            .zip(block.expression)
            .ok_or_else(|| PatternError::new("the definition has no value"))?;
        let value =
            expression.evaluate(values).map_err(|error| PatternError::new(error.to_string()))?;
        values.numbers.insert(name, value);
    } else {
        let name = eat_name(&mut target)
            .filter(|name| target.is_empty() && !is_pseudo(name))
            .ok_or_else(|| PatternError::new("invalid variable name"))?;
        declarations.declare_string(&name)?;
        // In LLVM the first definition of a string wins.
        values.strings.entry(name).or_insert_with(|| value.to_vec());
    }
    Ok(())
}
