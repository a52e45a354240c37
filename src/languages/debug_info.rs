//! Source lines: those that IR's metadata and a listing's `.loc` give, and making some for IR.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::iter::successors;
use std::path::{Path, PathBuf};

use super::source::{Source, SourceFunction};
use crate::support::text::static_regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SourceLine {
    pub file: String,
    pub line: usize,
}

/// With the file's name alone, as a ticket has it.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = Path::new(&self.file).file_name().unwrap_or_default();
        write!(f, "{}:{}", name.display(), self.line)
    }
}

/// Leads from the lines of the IR to those of one source file.
pub(crate) struct LineTable<'s> {
    pub file: PathBuf,
    nodes: HashMap<&'s str, &'s str>,
    ir_lines: Vec<&'s str>,
}

fn attached_node(ir_line: &str) -> Option<&str> {
    Some(static_regex!(r"!dbg (![0-9]+)").captures(ir_line)?.get(1)?.as_str())
}

impl<'s> LineTable<'s> {
    /// What was inlined from another file counts as its call.
    pub fn line_of(&self, ir_line: usize) -> Option<usize> {
        let own_line = |node: &str| {
            let scope = self.field(node, "scope").filter(|_| self.field(node, "file").is_none());
            let file = self.path_of(self.field(scope.unwrap_or(node), "file")?)?;
            let line = self.field(node, "line")?.parse().ok().filter(|&line| line > 0);
            line.filter(|_| file.file_name() == self.file.file_name())
        };
        let location = attached_node(self.ir_lines.get(ir_line.checked_sub(1)?)?);
        successors(location, |it| self.field(it, "inlinedAt"))
            .take(self.nodes.len())
            .find_map(own_line)
    }

    fn field(&self, node: &str, name: &str) -> Option<&'s str> {
        let value = self.nodes.get(node)?.split_once(&format!("{name}: "))?.1;
        match value.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => value.split([',', ')']).next(),
        }
    }

    fn path_of(&self, file: &str) -> Option<PathBuf> {
        Some(
            Path::new(self.field(file, "directory").unwrap_or(""))
                .join(self.field(file, "filename")?),
        )
    }
}

impl Source {
    /// Where each function starts in the source from which the IR was made, as far as it says.
    pub fn origins(&self) -> Vec<Option<SourceLine>> {
        let nodes = self.debug_nodes();
        let origin = |function: &SourceFunction| {
            let id = static_regex!(r"!dbg (![0-9]+)").captures(function.text.lines().next()?)?;
            let place =
                static_regex!(r"file: (![0-9]+), line: ([0-9]+)").captures(nodes.get(&id[1])?)?;
            let file = static_regex!(r#"filename: "([^"]*)""#).captures(nodes.get(&place[1])?)?;
            Some(SourceLine { file: file[1].to_owned(), line: place[2].parse().ok()? })
        };
        self.functions().iter().map(origin).collect()
    }

    /// For a line of the IR, that of the first instruction from there on that comes from this
    /// source file. What was inlined from another file counts as its call.
    pub fn line_in(&self, file: &Path, ir_line: usize) -> Option<usize> {
        let table = self.line_table(file.to_owned());
        let rest = (ir_line..).zip(table.ir_lines.get(ir_line.checked_sub(1)?..)?);
        rest.take_while(|(_, text)| **text != "}").find_map(|(line, _)| table.line_of(line))
    }

    fn line_table(&self, file: PathBuf) -> LineTable<'_> {
        LineTable { file, nodes: self.debug_nodes(), ir_lines: self.text.lines().collect() }
    }

    /// For the file that defines a function, if the IR names one.
    pub fn line_table_of(&self, function: &SourceFunction) -> Option<LineTable<'_>> {
        let subprogram = attached_node(function.text.lines().next()?)?;
        let table = self.line_table(PathBuf::new());
        Some(LineTable { file: table.path_of(table.field(subprogram, "file")?)?, ..table })
    }

    /// The fields of each node of debug information, by its name.
    fn debug_nodes(&self) -> HashMap<&str, &str> {
        let nodes = static_regex!(r"(?m)^(![0-9]+) = (?:distinct )?!DI\w+(.*)");
        nodes.captures_iter(&self.text).map(|it| it.extract::<2>().1.into()).collect()
    }

    /// With a line table that points to the IR's own lines. `None` if it has debug information.
    pub fn with_own_lines(&self, file: &Path) -> Option<Self> {
        /// Above the numbers that any file gives its nodes.
        const FIRST: usize = 1 << 28;
        if self.text.contains("!llvm.dbg.cu") {
            return None;
        }
        let name = file.to_string_lossy().replace('\\', r"\5C").replace('"', r"\22");
        let [unit, file, kind, version] = [0, 1, 2, 3].map(|offset| FIRST + offset);
        let mut nodes = format!(
            "!llvm.dbg.cu = !{{!{unit}}}\n!llvm.module.flags = !{{!{version}}}\n\
             !{unit} = distinct !DICompileUnit(language: DW_LANG_C, file: !{file}, \
             emissionKind: LineTablesOnly)\n\
             !{file} = !DIFile(filename: \"{name}\", directory: \"\")\n\
             !{kind} = !DISubroutineType(types: !{{}})\n\
             !{version} = !{{i32 2, !\"Debug Info Version\", i32 3}}\n"
        );
        let (mut text, mut copied) = (String::new(), 0);
        for (scope, (function, place)) in (version + 1..).zip(self.module.definitions()) {
            let _ = writeln!(
                nodes,
                "!{scope} = distinct !DISubprogram(name: \"f\", file: !{file}, type: !{kind}, \
                 spFlags: DISPFlagDefinition, unit: !{unit})"
            );
            let _ = write!(text, "{} !dbg !{scope} {{", &self.text[copied..place.body.start - 1]);
            let starts: Vec<_> =
                function.instructions().map(|instruction| instruction.line).collect();
            let first = place.last_line - self.text[place.body.clone()].matches('\n').count();
            for (number, line) in (first..).zip(self.text[place.body.clone()].split_inclusive('\n'))
            {
                let code = line.split([';', '\n']).next().unwrap_or_default();
                // A `switch` goes on over several lines.
                let _ = match starts.binary_search(&number).is_ok() && !code.contains("switch ") {
                    true => {
                        writeln!(text, "{code}, !dbg !DILocation(line: {number}, scope: !{scope})")
                    }
                    false => text.write_str(line),
                };
            }
            copied = place.body.end;
        }
        Some(Self::new(self.kind, text + &self.text[copied..] + &nodes))
    }
}

/// Of the instruction that starts at `offset` in a listing.
pub(crate) fn line_at(listing: &str, offset: usize) -> Option<SourceLine> {
    let location = static_regex!(r"^\s*\.loc\s+([0-9]+)\s+([0-9]+)");
    let mut earlier = listing[..offset].lines().rev().take_while(|it| !it.ends_with(",@function"));
    let [number, line] = earlier.find_map(|text| location.captures(text))?.extract().1;
    let files = static_regex!(r#"(?m)^\s*\.file\s+([0-9]+)\s+"([^"]*)"(?:[ \t]+"([^"]*)")?"#);
    let file = files.captures_iter(listing).find(|it| &it[1] == number)?;
    let file = file.get(3).or(file.get(2))?.as_str().to_owned();
    Some(SourceLine { file, line: line.parse().ok().filter(|&line| line > 0)? })
}
