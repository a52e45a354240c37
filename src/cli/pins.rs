//! The flags by which a user gives inputs, in place of those that the search would draw.

use std::path::Path;

use crate::model::{Literal, Pin, Pinned, Pins, Recording, Replay, Search};
use crate::workflows::Error;
use crate::workflows::array_files::read_array;

#[derive(clap::Args)]
#[command(next_help_heading = "Numeric check")]
pub(super) struct PinFlags {
    /// Try only these arguments, one for each parameter: bits in hex, or decimals such as 1.5
    #[arg(long, value_name = "VALUES", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = Literal::hex_first)]
    inputs: Option<Vec<Literal>>,
    /// Try only this launch, with its memory: the `replay` of a witness
    #[arg(long, value_name = "JSON", conflicts_with_all = ["inputs", "grid", "workgroup"])]
    replay: Option<Recording>,
    /// Fix a parameter: n=100, a vector or a buffer as a=1.5,2.5, or a buffer as a=@FILE
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pin)]
    #[arg(conflicts_with_all = ["inputs", "replay"])]
    arg: Vec<Pin>,
    /// Launch this many workgroups
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_sizes)]
    grid: Option<[u32; 3]>,
    /// Launch workgroups of this size
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_sizes)]
    workgroup: Option<[u32; 3]>,
}

fn parse_pin(text: &str) -> Result<Pin, Box<dyn std::error::Error + Send + Sync>> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let value = match value.strip_prefix('@') {
        Some(file) => Pinned::Bytes(read_array(Path::new(file))?.bytes.into()),
        None => Pinned::Numbers(value.split(',').map(str::parse).collect::<Result<_, _>>()?),
    };
    Ok(Pin { name: name.to_owned(), value, written: text.to_owned() })
}

/// The axes that are left out have the size 1.
pub(super) fn parse_sizes(text: &str) -> Result<[u32; 3], &'static str> {
    let sizes: Option<Vec<u32>> = text.split(',').map(|size| size.trim().parse().ok()).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected up to three sizes")?;
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

impl PinFlags {
    pub fn applied_to(self, search: Search) -> Result<Search, Error> {
        let Self { inputs, replay, arg: arguments, grid, workgroup } = self;
        let pins = Pins { arguments, grid, workgroup };
        pins.ensure_launchable().map_err(|error| Error::Request(error.to_string()))?;
        let replay = inputs.map(Replay::Arguments).or(replay.map(Replay::Launch));
        Ok(Search { replay, pins, ..search })
    }
}
