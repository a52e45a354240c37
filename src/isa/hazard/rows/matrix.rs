//! The hazards of matrix instructions.
//!
//! CDNA does not wait for an MFMA's result, so each use of it has to keep a distance, which grows
//! with the number of passes. Only an accumulator that stays in its registers is forwarded. Where a
//! manual and LLVM's `checkMAIHazards` differ, a row takes the smaller number.

use super::*;

const OTHER_INSTRUCTION: &str = "llvm-project's pull request 218363";

pub(super) fn fill(t: &mut HazardTable) {
    let mut on = |feature, source, fill: fn(&mut MatrixRows)| {
        let rows = &mut MatrixRows { table: t, feature, source };
        every_cdna(rows);
        fill(rows);
    };
    on(Cdna1MatrixHazards, "CDNA1 7.2", cdna1);
    on(Cdna2MatrixHazards, "CDNA2 7.2", cdna2);
    on(Cdna3MatrixHazards, "CDNA3 7.5", cdna3);
    on(Cdna4MatrixHazards, "CDNA4 7.6", cdna4);
    rdna(t);
    cdna5(t);
}

/// Those of one chip.
struct MatrixRows<'t> {
    table: &'t mut HazardTable,
    feature: Feature,
    source: &'static str,
}

/// After a result of an MFMA, the wait states before each kind of use.
struct ResultDistances {
    /// As the accumulator of an MFMA on the matrix core, and of any other, in other registers.
    overlapped: [u8; 2],
    /// As an MFMA's A, B, index or scale.
    factor: u8,
    valu_read: u8,
    valu_write: u8,
    memory_read: u8,
}

impl ResultDistances {
    /// All but an accumulator have to wait until the result is in its registers.
    fn written_after(states: u8, overlapped: [u8; 2]) -> Self {
        let [factor, valu_read, valu_write, memory_read] = [states; 4];
        Self { overlapped, factor, valu_read, valu_write, memory_read }
    }
}

impl MatrixRows<'_> {
    fn apart(&mut self, first: Link, states: u8, second: Link) {
        if states > 0 {
            self.table.apart(self.feature, self.source, first, states, second);
        }
    }

    fn result(&mut self, pipeline: T, passes: u8, distances: ResultDistances) {
        let first = || result_of(pipeline, passes);
        let readers = [an(T::XDL), an(T::MFMA).but_no(T::XDL)];
        for (reader, states) in readers.into_iter().zip(distances.overlapped) {
            let reader = reader.uses_it(R::ACCUMULATOR);
            self.apart(first(), states, reader.clone().continuing(false));
            // The manuals give no distance for the same registers unless the passes are the same.
            if states > 0 {
                let is_not = reader.is_not | T::of_passes(passes);
                let other = reader.but_no(is_not).continuing(true);
                self.table
                    .apart(self.feature, self.source, first(), states, other)
                    .assuming("an accumulator is not forwarded between MFMAs of different lengths");
            }
        }
        self.apart(first(), distances.factor, an(T::MFMA).uses_it(R::MATRIX_FACTOR));
        self.apart(first(), distances.valu_read, an(T::VALU).reads_it());
        self.apart(first(), distances.valu_write, an(T::VALU).overwrites_it());
        for unit in [T::VMEM, T::LDS] {
            self.apart(first(), distances.memory_read, an(unit).reads_it());
        }
    }

    /// The matrix core reads its accumulator pass by pass.
    fn late_read(&mut self, passes: u8, states: u8) {
        let first = an(T::XDL | T::of_passes(passes)).binds(R::ACCUMULATOR, VECTORS);
        self.apart(first, states, an(T::VALU).overwrites_it());
    }

    /// An instruction that is too short for its accumulator to be forwarded at once.
    fn chained(&mut self, pipeline: T, passes: u8, states: u8) {
        let second = an(pipeline | T::of_passes(passes)).uses_it(R::ACCUMULATOR).continuing(true);
        self.apart(result_of(pipeline, passes), states, second);
    }

    /// `passes` are those of the shape 4x4x4.
    fn small_dgemm(&mut self, passes: u8) {
        let distances = ResultDistances::written_after(6, [0, 4]);
        self.result(T::DGEMM, passes, ResultDistances { memory_read: 9, ..distances });
        self.chained(T::DGEMM, passes, 4);
    }

    fn dgemm(&mut self) {
        self.small_dgemm(4);
        let distances = ResultDistances::written_after(11, [0, 9]);
        self.result(T::DGEMM, 8, ResultDistances { memory_read: 18, ..distances });
    }

    fn sgemm(&mut self) {
        for passes in [2, 8, 16] {
            self.result(T::SGEMM, passes, ResultDistances::written_after(passes + 2, [0, passes]));
        }
        self.chained(T::SGEMM, 2, 2);
    }
}

fn result_of(pipeline: T, passes: u8) -> Link {
    an(pipeline | T::of_passes(passes)).writes(VECTORS)
}

fn every_cdna(rows: &mut MatrixRows) {
    // On gfx908, only `v_accvgpr_write` writes an AGPR, and it has distances of its own.
    let (files, exempt) = match rows.feature {
        Cdna1MatrixHazards => (F::VGPR, T::empty()),
        _ => (VECTORS, T::DOT_PRODUCT),
    };
    rows.apart(an(T::VALU).but_no(exempt).writes(files), 2, an(T::MFMA).reads_it());
    rows.apart(an(T::VALU).writes(F::EXEC), 4, an(T::MFMA).uses_it(R::ENABLING));
    if !exempt.is_empty() {
        let dot = an(T::DOT_PRODUCT).writes(VECTORS);
        rows.table
            .apart(rows.feature, rows.source, dot, 3, an(T::MFMA).reads_it())
            .assuming("an MFMA waits for a dot product as all others do, which LLVM leaves out");
    }
    rows.table.row(
        rows.feature,
        "LLVM's validateMFMA",
        Workaround("lets its result overlap a part of its accumulator"),
        [an(T::MFMA | T::SHIFTS_ACCUMULATOR)],
    );
}

fn cdna1(rows: &mut MatrixRows) {
    for passes in [2, 8, 16] {
        let (valu_read, valu_write) = (passes + 2, passes - 1);
        // No memory instruction can name an AGPR.
        let distances = ResultDistances {
            overlapped: [2, 0],
            factor: 4,
            valu_read,
            valu_write,
            memory_read: 0,
        };
        rows.result(T::XDL, passes, distances);
        rows.late_read(passes, passes.saturating_sub(3));
    }
    let moved = || an(T::VALU).writes(F::AGPR);
    rows.apart(moved(), 1, an(T::MFMA).uses_it(R::ACCUMULATOR));
    rows.apart(moved(), 3, an(T::MFMA).uses_it(R::MATRIX_FACTOR));
}

fn cdna2(rows: &mut MatrixRows) {
    for passes in [2, 8, 16] {
        let distances = ResultDistances::written_after(passes + 3, [passes, passes + 1]);
        rows.result(T::XDL, passes, distances);
        rows.late_read(passes, passes - 1);
    }
    rows.dgemm();
    for unit in [T::VMEM, T::LDS] {
        let next = |link: Link| link.within(T::ANY, 1);
        rows.table.row(
            rows.feature,
            "checkMAIVALUHazards",
            Workaround("with only an f64 MFMA since its write, which hides it from the chip"),
            [an(T::VALU).writes(VECTORS), next(an(T::DGEMM)), next(an(unit).reads_it())],
        );
    }
}

fn cdna3(rows: &mut MatrixRows) {
    for passes in [2, 4, 8, 16] {
        rows.result(T::XDL, passes, ResultDistances::written_after(passes + 3, [passes + 1; 2]));
        rows.late_read(passes, passes - 1);
    }
    rows.chained(T::XDL, 2, 2);
    rows.sgemm();
    rows.dgemm();
}

fn cdna4(rows: &mut MatrixRows) {
    for passes in [2, 4, 8, 16] {
        let later = passes + u8::from(passes > 2);
        let distances = ResultDistances::written_after(later + 3, [passes + 2, later + 1]);
        rows.result(T::XDL, passes, distances);
        rows.late_read(passes, passes - 1);
        let other = an(T::XDL).uses_it(R::ACCUMULATOR).continuing(true).repeating(false);
        rows.table
            .apart(rows.feature, OTHER_INSTRUCTION, result_of(T::XDL, passes), passes + 1, other)
            .assuming("an accumulator is forwarded only to the same instruction");
    }
    rows.chained(T::XDL, 2, 2);
    rows.sgemm();
    rows.small_dgemm(8);
    let distances = ResultDistances::written_after(19, [0, 17]);
    rows.result(T::DGEMM, 16, ResultDistances { valu_write: 11, memory_read: 18, ..distances });
}

#[rustfmt::skip]
fn rdna(t: &mut HazardTable) {
    t.row(WmmaHazards, "RDNA4 7.12.1",
        Workaround("with no VALU instruction since the WMMA that wrote it"),
        [an(T::WMMA).writes(F::VGPR), an(T::WMMA).uses_it(R::MATRIX_FACTOR).unless(T::VALU)]);
    t.row(WmmaOverlapHazard, "RDNA3 7.9", Workaround("lets its result overlap a factor"),
        [an(T::WMMA | T::OVERWRITES_FACTOR)]);
}

/// The vector ALU goes on beside the matrix core. Only its instructions count as wait states.
fn cdna5(t: &mut HazardTable) {
    let beside = || an(T::VALU).but_no(T::WMMA | T::TRANSCENDENTAL);
    for passes in [2, 4, 8] {
        let mut apart = |roles, states, second: Link| {
            let first = an(T::XDL | T::of_passes(passes)).binds(roles, F::VGPR);
            let links = [first, second.within(T::VALU, states)];
            t.row(CoexecutionHazards, "fixWMMACoexecutionHazards", WaitStates, links);
        };
        apart(R::WRITTEN, passes + 1, an(T::XDL).uses_it(R::MATRIX_FACTOR));
        apart(R::WRITTEN, passes, beside().uses_it(R::READ | R::WRITTEN));
        apart(R::MATRIX_FACTOR, passes, beside().overwrites_it());
    }
    let narrowing = an(T::NARROWS_SUM).binds(R::ACCUMULATOR, F::VGPR);
    let links = [narrowing, beside().overwrites_it().within(T::VALU, 4)];
    t.row(CoexecutionHazards, "llvm-project's issue 222932", WaitStates, links);
}
