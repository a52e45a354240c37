//! `--save` and `--expect`. Both are checked before the launch, which may take minutes.

use std::path::PathBuf;
use std::str::FromStr;

use super::LaunchRequest;
use crate::judges::closeness;
use crate::judges::numeric::launch::HostBuffer;
use crate::model::{ArrayData, Closeness, ElementType, ReferenceComparison};
use crate::semantics::device::DeviceMemory;
use crate::support::error::FileError;
use crate::support::text::{counted, suggestion};
use crate::workflows::Error;
use crate::workflows::array_files::{read_array, write_array};

/// `NAME=FILE`.
#[derive(Clone)]
pub(crate) struct BufferFile {
    pub buffer: String,
    pub path: PathBuf,
}

impl FromStr for BufferFile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (buffer, path) = text.split_once('=').ok_or("expected NAME=FILE")?;
        // `--arg` needs that mark, so it is easily typed here too.
        Ok(Self { buffer: buffer.to_owned(), path: path.strip_prefix('@').unwrap_or(path).into() })
    }
}

#[derive(serde::Serialize)]
pub(crate) struct SavedBuffer {
    pub buffer: String,
    pub file: String,
    pub elements: usize,
    /// Those that nothing has set.
    pub unset: usize,
}

/// Each buffer comes with its index in device memory.
pub(super) struct RequestedOutputs {
    saves: Vec<(HostBuffer, usize, PathBuf)>,
    references: Vec<(HostBuffer, usize, ElementType, Vec<u8>)>,
}

impl RequestedOutputs {
    pub fn new(request: &LaunchRequest, buffers: &[HostBuffer]) -> Result<Self, Error> {
        let global = || buffers.iter().filter_map(|it| Some((it.clone(), it.device_index()?)));
        let find = |BufferFile { buffer: name, .. }: &BufferFile| {
            global().find(|(buffer, _)| buffer.is_called(name)).ok_or_else(|| {
                let hint = suggestion(name, global().map(|(buffer, _)| buffer.name()));
                Error::Request(format!("the launch has no buffer `{name}` in global memory{hint}"))
            })
        };
        let mut outputs = Self { saves: Vec::new(), references: Vec::new() };
        for file in &request.saves {
            let (buffer, index) = find(file)?;
            outputs.saves.push((buffer, index, file.path.clone()));
        }
        for file in &request.references {
            let ((buffer, index), ArrayData { ty, bytes }) = (find(file)?, read_array(&file.path)?);
            let element = ty.map_or(buffer.ty.element, |ty| ty.element);
            let length = buffer.ty.bytes() as usize / buffer.ty.element.bytes();
            if bytes.len() != length * element.bytes() {
                let found = counted(bytes.len() / element.bytes(), &format!("{element} element"));
                let message =
                    format!("this reference has {found}, but `{}` is {}", buffer.name(), buffer.ty);
                return Err(FileError::new(&file.path, message).into());
            }
            outputs.references.push((buffer, index, element, bytes));
        }
        Ok(outputs)
    }

    pub fn compare(&self, device: &DeviceMemory, closeness: Closeness) -> Vec<ReferenceComparison> {
        let comparisons = self.references.iter().map(|(buffer, index, element, bytes)| {
            closeness::compare(
                (buffer.name(), &buffer.ty, &device.buffers[*index]),
                (*element, bytes),
                closeness,
            )
        });
        comparisons.collect()
    }

    pub fn save(&self, device: &DeviceMemory) -> Result<Vec<SavedBuffer>, FileError> {
        let saved = self.saves.iter().map(|(buffer, index, path)| {
            let contents = &device.buffers[*index];
            write_array(path, &buffer.ty, contents.bytes())?;
            let offsets = (0..contents.bytes().len()).step_by(buffer.ty.element.bytes());
            let (elements, unset) =
                (offsets.len(), offsets.filter(|&it| !contents.is_set(it)).count());
            Ok(SavedBuffer {
                buffer: buffer.name(),
                file: path.to_string_lossy().into_owned(),
                elements,
                unset,
            })
        });
        saved.collect()
    }
}
