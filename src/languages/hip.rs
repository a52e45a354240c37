//! Writes the HIP program that runs a witness on a real GPU.
//!
//! It loads the code object that llc made, so that no other compiler comes between. It declares
//! the few calls that it needs, and so compiles without ROCm's headers.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::model::{BufferPosition, HostLaunch, HostValue, Witness};
use crate::support::shell;

const PRELUDE: &str = include_str!("hip/prelude.hip");

pub(crate) struct Launcher<'a> {
    pub kernel: &'a str,
    /// Empty unless the code goes through opt first.
    pub opt_arguments: &'a [String],
    pub llc_arguments: &'a [String],
    pub host_launch: &'a HostLaunch,
    pub witness: &'a Witness,
}

/// As a C string. A name may hold anything.
fn quoted(text: &str) -> String {
    let is_plain =
        |byte: u8| byte == b' ' || (byte.is_ascii_graphic() && !b"\"\\?".contains(&byte));
    let escaped = text.bytes().map(|byte| match is_plain(byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.format(""))
}

fn address(BufferPosition { buffer, offset }: BufferPosition) -> String {
    format!("buffer{buffer} + {offset}")
}

/// The definition of a variable that holds it.
fn variable(name: &str, datum: &HostValue) -> String {
    match datum {
        HostValue::Pointer(spot) => format!("char *{name} = {};", address(*spot)),
        HostValue::Bytes(bytes) => {
            let bytes = bytes.iter().map(|byte| format!("{byte:#04x}"));
            format!("unsigned char {name}[] = {{{}}};", bytes.format(", "))
        }
    }
}

impl Display for Launcher<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let HostLaunch { grid, workgroup, buffers, contents, arguments, checked } =
            self.host_launch;
        let llc = format!("llc {} -filetype=obj -o witness.o", shell::line(self.llc_arguments));
        let build = match self.opt_arguments {
            [] => format!("{llc} witness.ll"),
            arguments => format!("opt {} witness.ll | {llc}", shell::line(arguments)),
        };
        writeln!(
            f,
            "// Runs a witness on a real GPU. \
             gfxcheck has no GPU, and has never run this program.\n\
             //\n//   {build}\n//   ld.lld -shared witness.o -o witness.hsaco\n\
             //   hipcc witness.hip -o witness && ./witness\n\n{PRELUDE}\nint main() {{"
        )?;
        for (index, bytes) in buffers.iter().enumerate() {
            writeln!(f, "  char *buffer{index} = zeroed({bytes});")?;
        }
        for (spot, datum) in contents {
            let (value, place) = (variable("value", datum), address(*spot));
            writeln!(f, "  {{ {value} put({place}, &value, sizeof value); }}")?;
        }
        for (index, datum) in arguments.iter().enumerate() {
            writeln!(f, "  {}", variable(&format!("argument{index}"), datum))?;
        }
        let pointers = (0..arguments.len()).map(|index| format!("&argument{index}, ")).join("");
        let sizes = grid.iter().chain(workgroup).join(", ");
        writeln!(f, "  void *arguments[] = {{{pointers}nullptr}};")?;
        writeln!(f, "  launch({}, {sizes}, arguments);", quoted(self.kernel))?;
        let Witness { place, got, allowed, is_range, .. } = self.witness;
        let expected = allowed.iter().join(if *is_range { " to " } else { " or " });
        let texts =
            [place.as_deref().unwrap_or_default(), &expected, &got.hex].map(quoted).join(", ");
        writeln!(f, "  return report({}, {}, {texts});\n}}", address(checked.0), checked.1)
    }
}
