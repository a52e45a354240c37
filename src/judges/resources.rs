//! Reads what each function costs from llc's own remarks and metadata.

use std::sync::Arc;

use crate::isa::Chip;
use crate::languages::assembly::{Emitted, Listing};
use crate::model::{ResourceKind, Resources};
use crate::semantics::emulator::Image;

/// Of two remarks for one resource, the second is that of LLVM 19 and earlier.
const REMARKS: [(ResourceKind, &str); 8] = [
    (ResourceKind::Occupancy, "Occupancy"),
    (ResourceKind::Scratch, "ScratchSize"),
    (ResourceKind::Vgprs, "NumVgprs"),
    (ResourceKind::Agprs, "NumAgprs"),
    (ResourceKind::Sgprs, "TotalNumSgprs"),
    (ResourceKind::Sgprs, "NumSgprs"),
    (ResourceKind::Lds, "LDSByteSize"),
    (ResourceKind::CodeSize, "codeLenInByte"),
];

/// The numbers under which `.AMDGPU.config` counts the spilled SGPRs and VGPRs.
const SPILL_COUNTS: [u64; 2] = [4, 8];

/// It keeps the last listing loaded, since usually all the functions are in one.
#[derive(Default)]
pub(crate) struct ResourceReader(Option<(Arc<Listing>, Image)>);

impl ResourceReader {
    /// It is empty if llc was told to print no comments.
    pub fn read(&mut self, emitted: &Emitted) -> Resources {
        let (listing, symbol) = (&emitted.listing, emitted.code().name.as_str());
        self.0.take_if(|(loaded, _)| !Arc::ptr_eq(loaded, listing));
        let load = || (listing.clone(), Image::load(&listing.text, &Default::default()));
        let (_, image) = self.0.get_or_insert_with(load);
        let chip = listing.chip().and_then(Chip::nearest);
        let remark = |(kind, name)| Some((kind, image.remark(symbol, name, chip)?));
        let mut resources: Resources = REMARKS.into_iter().filter_map(remark).collect();
        if resources.contains_key(&ResourceKind::Vgprs) {
            resources.entry(ResourceKind::Agprs).or_default();
            let counts = spills_in_metadata(listing, symbol)
                .unwrap_or_else(|| SPILL_COUNTS.map(|it| image.config_register(symbol, it)));
            let spills = counts.into_iter().sum::<Option<u64>>();
            resources.extend(spills.map(|count| (ResourceKind::Spills, count)));
        }
        resources
    }
}

fn spills_in_metadata(listing: &Listing, symbol: &str) -> Option<[Option<u64>; 2]> {
    let kernels = &listing.metadata()?.as_ref().ok()?.kernels;
    let kernel = kernels.iter().find(|it| it.symbol.strip_suffix(".kd") == Some(symbol))?;
    Some([kernel.spilled_sgprs, kernel.spilled_vgprs])
}
