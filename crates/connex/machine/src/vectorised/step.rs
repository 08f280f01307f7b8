//! One instruction on all lanes. Everything here is inlined into the caller, whose target
//! features decide the SIMD instructions that the loops become.

use std::cell::Cell;

use super::flags::Needed;
use super::{GROUP, Group, Special, Timing};
use crate::fault::Cause;
use crate::isa::{CarryRule, Instruction, Opcode};

/// One word of every lane. Cells let a result overwrite its own operand.
type Row<'a> = &'a [Cell<Group>];

pub(super) struct Array<'a> {
    pub(super) state: Row<'a>,
    pub(super) store: &'a mut [[u16; GROUP]],
    pub(super) groups: usize,
    pub(super) rows: usize,
    pub(super) timing: Timing,
}

/// Where a result goes, and the mask on it if a `where` is open.
#[derive(Clone, Copy)]
struct Target<'a> {
    row: Row<'a>,
    mask: Option<Row<'a>>,
}

impl<'a> Array<'a> {
    #[inline(always)]
    pub(super) fn step(
        &mut self,
        it: Instruction,
        needed: Needed,
        sums: &mut Vec<i32>,
    ) -> Result<(), Cause> {
        // The usual case is compiled apart, free of all tests for masks and flags.
        if needed == Needed::NONE && !self.timing.masked {
            self.step_with(it, Needed::NONE, None, sums)
        } else {
            self.step_with(
                it,
                needed,
                self.timing.masked.then(|| self.special(Special::Mask)),
                sums,
            )
        }
    }

    #[inline(always)]
    fn step_with(
        &mut self,
        it: Instruction,
        needed: Needed,
        mask: Option<Row<'a>>,
        sums: &mut Vec<i32>,
    ) -> Result<(), Cause> {
        let (left, right) = (self.row(it.left.index()), self.row(it.right.index()));
        let dest = Target { row: self.row(it.dest.index()), mask };
        let row = if needed == Needed::NONE { dest.row } else { self.special(Special::Pending) };
        let result = Target { row, mask };
        match it.opcode {
            Opcode::Nop | Opcode::Setlc | Opcode::Ijmpnzdec => {}
            Opcode::Add => result.map(left, right, u16::wrapping_add),
            Opcode::Sub => result.map(left, right, u16::wrapping_sub),
            Opcode::Addc => result.map3(left, right, self.special(Special::Carry), |l, r, c| {
                l.wrapping_add(r).wrapping_sub(c)
            }),
            Opcode::Subc => result.map3(left, right, self.special(Special::Carry), |l, r, c| {
                l.wrapping_sub(r).wrapping_add(c)
            }),
            Opcode::Eq => result.map(left, right, |l, r| (l == r).into()),
            Opcode::Lt => result.map(left, right, |l, r| ((l as i16) < (r as i16)).into()),
            Opcode::Ult => result.map(left, right, |l, r| (l < r).into()),
            Opcode::Or => result.map(left, right, |l, r| l | r),
            Opcode::And => result.map(left, right, |l, r| l & r),
            Opcode::Xor => result.map(left, right, |l, r| l ^ r),
            Opcode::Not => result.map(left, left, |l, _| !l),
            Opcode::Popcnt => result.map(left, left, |l, _| l.count_ones() as u16),
            Opcode::Shl | Opcode::Shr | Opcode::Shra => shift(it.opcode, result, left, right)?,
            Opcode::Ishl | Opcode::Ishr | Opcode::Ishra => shift_all(it, result, left)?,
            Opcode::Mult | Opcode::MultU => self.multiply(it.opcode, left, right),
            Opcode::Multlo => dest.copy(self.special(Special::ProductLow)),
            Opcode::Multhi => dest.copy(self.special(Special::ProductHigh)),
            Opcode::Cellshl | Opcode::Cellshr => {
                let slots = shift_cells(it.opcode, self.special(Special::Shifted), left, right)?;
                self.timing.shift_ready = self.timing.clock + 1 + slots;
            }
            Opcode::Ldsh => dest.copy(self.shift_register()?),
            Opcode::Ldix => dest.copy(self.special(Special::LaneNumber)),
            Opcode::Vload => dest.map(left, left, |_, _| it.immediate),
            Opcode::Iread => self.read_row(dest, it.immediate)?,
            Opcode::Iwrite => self.write_row(left, mask, it.immediate)?,
            Opcode::Read | Opcode::Write => self.access_store(it.opcode, dest, left, right)?,
            Opcode::WhereCarry => self.open_where(Special::Carry),
            Opcode::WhereEq => self.open_where(Special::Equal),
            Opcode::WhereLt => self.open_where(Special::Less),
            Opcode::EndWhere => self.timing.masked = false,
            Opcode::Red => sums.push(sum(left, mask, |word| (word as i16).into())),
            Opcode::RedU => sums.push(sum(left, mask, i32::from)),
        }
        if needed != Needed::NONE
            && let Some(rule) = it.opcode.spec().flags
        {
            self.set_flags(rule, needed, left, right);
            dest.copy(result.row);
        }
        Ok(())
    }

    #[inline(always)]
    fn row(&self, number: usize) -> Row<'a> {
        &self.state[number * self.groups..][..self.groups]
    }

    #[inline(always)]
    fn special(&self, which: Special) -> Row<'a> {
        self.row(which as usize)
    }

    #[inline(always)]
    fn unmasked(&self, which: Special) -> Target<'a> {
        Target { row: self.special(which), mask: None }
    }

    #[inline(always)]
    fn open_where(&mut self, flag: Special) {
        self.unmasked(Special::Mask).copy(self.special(flag));
        self.timing.masked = true;
    }

    #[inline(always)]
    fn set_flags(&self, rule: CarryRule, needed: Needed, left: Row, right: Row) {
        if needed.holds(Needed::CARRY) {
            // `l + r` carries when `!l < r`, as `l - r` borrows when `l < r`.
            let (invert, chained) = (all_ones(!rule.subtracts), all_ones(rule.chained));
            let carry = self.unmasked(Special::Carry);
            carry.map3(left, right, carry.row, |l, r, c| {
                all_ones(l ^ invert < r) | (all_ones(l ^ invert == r) & c & chained)
            });
        }
        if needed.holds(Needed::EQUAL) {
            self.unmasked(Special::Equal).map(left, right, |l, r| all_ones(l == r));
        }
        if needed.holds(Needed::LESS) {
            self.unmasked(Special::Less).map(left, right, |l, r| all_ones((l as i16) < (r as i16)));
        }
    }

    #[inline(always)]
    fn multiply(&self, opcode: Opcode, left: Row, right: Row) {
        self.unmasked(Special::ProductLow).map(left, right, u16::wrapping_mul);
        let high = self.unmasked(Special::ProductHigh);
        if opcode == Opcode::Mult {
            high.map(left, right, |l, r| {
                ((i32::from(l as i16) * i32::from(r as i16)) >> 16) as u16
            });
        } else {
            high.map(left, right, |l, r| ((u32::from(l) * u32::from(r)) >> 16) as u16);
        }
    }

    #[inline(always)]
    fn shift_register(&self) -> Result<Row<'a>, Cause> {
        match self.timing.shift_ready.saturating_sub(self.timing.clock) {
            0 => Ok(self.special(Special::Shifted)),
            missing => Err(Cause::ShiftHazard(missing)),
        }
    }

    #[inline(always)]
    fn store_row(&mut self, row: u16) -> Result<&mut [[u16; GROUP]], Cause> {
        let (row, rows) = (usize::from(row), self.rows);
        let groups = row * self.groups..(row + 1) * self.groups;
        self.store.get_mut(groups).ok_or(Cause::Address { row, rows })
    }

    #[inline(always)]
    fn read_row(&mut self, dest: Target, row: u16) -> Result<(), Cause> {
        for (at, (cell, words)) in dest.row.iter().zip(self.store_row(row)?).enumerate() {
            match dest.mask {
                None => cell.set(Group(*words)),
                Some(mask) => cell.set(blend(mask[at].get(), Group(*words), cell.get())),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn write_row(&mut self, source: Row, mask: Option<Row>, row: u16) -> Result<(), Cause> {
        for (at, (cell, words)) in source.iter().zip(self.store_row(row)?).enumerate() {
            match mask {
                None => *words = cell.get().0,
                Some(mask) => *words = blend(mask[at].get(), cell.get(), Group(*words)).0,
            }
        }
        Ok(())
    }

    /// `read` or `write`. Lanes nearly always share their address, which makes it a row's copy.
    #[inline(always)]
    fn access_store(
        &mut self,
        opcode: Opcode,
        dest: Target,
        data: Row,
        address: Row,
    ) -> Result<(), Cause> {
        let first = address[0].get().0[0];
        if !is_everywhere(address, first) || usize::from(first) >= self.rows {
            access_lane_by_lane(opcode, self.store, dest, data, address)
        } else if opcode == Opcode::Read {
            self.read_row(dest, first)
        } else {
            self.write_row(data, dest.mask, first)
        }
    }
}

impl Target<'_> {
    #[inline(always)]
    fn copy(self, source: Row) {
        self.map(source, source, |word, _| word);
    }

    #[inline(always)]
    fn map(self, left: Row, right: Row, operation: impl Fn(u16, u16) -> u16) {
        self.map3(left, right, right, |l, r, _| operation(l, r));
    }

    #[inline(always)]
    fn map3(self, a: Row, b: Row, c: Row, operation: impl Fn(u16, u16, u16) -> u16) {
        let groups = self.row.len();
        let (a, b, c) = (&a[..groups], &b[..groups], &c[..groups]);
        // Each case has a whole loop of its own: a test inside it would defeat the vectoriser.
        match self.mask {
            None => {
                for at in 0..groups {
                    self.row[at].set(lanewise(a[at].get(), b[at].get(), c[at].get(), &operation));
                }
            }
            Some(mask) => {
                for at in 0..groups {
                    let result = lanewise(a[at].get(), b[at].get(), c[at].get(), &operation);
                    self.row[at].set(blend(mask[at].get(), result, self.row[at].get()));
                }
            }
        }
    }
}

#[inline(always)]
fn lanewise(a: Group, b: Group, c: Group, operation: &impl Fn(u16, u16, u16) -> u16) -> Group {
    let mut result = Group::default();
    for lane in 0..GROUP {
        result.0[lane] = operation(a.0[lane], b.0[lane], c.0[lane]);
    }
    result
}

/// Gives the number of steps.
#[inline(never)]
fn shift_cells(opcode: Opcode, shifted: Row, left: Row, right: Row) -> Result<usize, Cause> {
    let (mut values, counts) = (words(left), words(right));
    if let Some(&negative) = counts.iter().find(|&&count| (count as i16) < 0) {
        return Err(Cause::NegativeCellShift(negative as i16));
    }
    let rotate = |values: &mut [u16], places: usize| match opcode {
        Opcode::Cellshl => values.rotate_left(places % values.len()),
        _ => values.rotate_right(places % values.len()),
    };
    let fewest = counts.iter().copied().min().unwrap_or(0);
    let most = counts.iter().copied().max().unwrap_or(0);
    rotate(&mut values, fewest.into());
    for step in fewest..most {
        let mut moved = values.clone();
        rotate(&mut moved, 1);
        for ((value, moved), &count) in values.iter_mut().zip(moved).zip(&counts) {
            *value = if step < count { moved } else { *value };
        }
    }
    for (cell, group) in shifted.iter().zip(values.as_chunks().0) {
        cell.set(Group(*group));
    }
    Ok(most.into())
}

#[inline(never)]
fn access_lane_by_lane(
    opcode: Opcode,
    store: &mut [[u16; GROUP]],
    dest: Target,
    data: Row,
    address: Row,
) -> Result<(), Cause> {
    let groups = address.len();
    for group in 0..groups {
        let (rows, data) = (address[group].get().0, data[group].get().0);
        let active = dest.mask.map_or([u16::MAX; GROUP], |mask| mask[group].get().0);
        let mut result = dest.row[group].get();
        for lane in (0..GROUP).filter(|&lane| active[lane] != 0) {
            let (row, rows) = (usize::from(rows[lane]), store.len() / groups);
            let word =
                &mut store.get_mut(row * groups + group).ok_or(Cause::Address { row, rows })?[lane];
            if opcode == Opcode::Read {
                result.0[lane] = *word;
            } else {
                *word = data[lane];
            }
        }
        dest.row[group].set(result);
    }
    Ok(())
}

/// Compares four words at a time. Word by word, the vectoriser fills this with shuffles.
#[inline(always)]
fn is_everywhere(row: Row, word: u16) -> bool {
    let (wanted, mut differences): (u64, u64) = (pulp::cast([word; 4]), 0);
    for cell in row {
        let fours: [u64; GROUP / 4] = pulp::cast(cell.get().0);
        differences = fours.into_iter().fold(differences, |seen, four| seen | (four ^ wanted));
    }
    differences == 0
}

#[inline(always)]
fn shift(opcode: Opcode, result: Target, left: Row, counts: Row) -> Result<(), Cause> {
    if any_bits(counts, result.mask, |count| count) > 15 {
        return Err(first_bad_count(counts, result.mask));
    }
    match opcode {
        Opcode::Shl => result.map(left, counts, |l, r| l << (r & 15)),
        Opcode::Shr => result.map(left, counts, |l, r| l >> (r & 15)),
        _ => result.map(left, counts, |l, r| (l as i16 >> (r & 15)) as u16),
    }
    Ok(())
}

#[cold]
fn first_bad_count(counts: Row, mask: Option<Row>) -> Cause {
    let mut counts = words(counts);
    for (count, active) in counts.iter_mut().zip(mask.map(words).unwrap_or_default()) {
        *count &= active;
    }
    Cause::ShiftCount(counts.into_iter().find(|&count| count > 15).unwrap_or_default())
}

#[inline(always)]
fn shift_all(it: Instruction, result: Target, left: Row) -> Result<(), Cause> {
    if it.immediate > 15 && any_bits(left, result.mask, |_| 1) != 0 {
        return Err(Cause::ShiftCount(it.immediate));
    }
    let count = it.immediate & 15;
    match it.opcode {
        Opcode::Ishl => result.map(left, left, |l, _| l << count),
        Opcode::Ishr => result.map(left, left, |l, _| l >> count),
        _ => result.map(left, left, |l, _| (l as i16 >> count) as u16),
    }
    Ok(())
}

/// The bitwise or of `term` over the active lanes.
#[inline(always)]
fn any_bits(row: Row, mask: Option<Row>, term: impl Fn(u16) -> u16) -> u16 {
    let mut bits = [0; GROUP];
    for (at, cell) in row.iter().enumerate() {
        let (words, active) = (cell.get().0, active_lanes(mask, at));
        for lane in 0..GROUP {
            bits[lane] |= term(words[lane]) & active[lane];
        }
    }
    bits.into_iter().fold(0, |all, lane| all | lane)
}

#[inline(always)]
fn sum(row: Row, mask: Option<Row>, widen: impl Fn(u16) -> i32) -> i32 {
    let mut totals = [0_i32; GROUP];
    for (at, cell) in row.iter().enumerate() {
        let (words, active) = (cell.get().0, active_lanes(mask, at));
        for lane in 0..GROUP {
            totals[lane] = totals[lane].wrapping_add(widen(words[lane] & active[lane]));
        }
    }
    totals.into_iter().fold(0, i32::wrapping_add)
}

#[inline(always)]
fn active_lanes(mask: Option<Row>, group: usize) -> [u16; GROUP] {
    mask.map_or([u16::MAX; GROUP], |mask| mask[group].get().0)
}

#[inline(always)]
fn blend(mask: Group, active: Group, mut kept: Group) -> Group {
    for lane in 0..GROUP {
        kept.0[lane] ^= (kept.0[lane] ^ active.0[lane]) & mask.0[lane];
    }
    kept
}

#[inline(always)]
fn all_ones(condition: bool) -> u16 {
    u16::from(condition).wrapping_neg()
}

fn words(row: Row) -> Vec<u16> {
    row.iter().map(|cell| cell.get().0).collect::<Vec<_>>().into_flattened()
}
