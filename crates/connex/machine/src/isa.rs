//! The instruction set, in one table. Encoding, text and hazards all follow from it.

use std::fmt;

/// How many registers a lane has.
pub const REGISTERS: usize = 32;

/// A register's number, always below [`REGISTERS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u8);

impl Reg {
    /// The register that the low five bits of `field` name.
    pub const fn from_field(field: u32) -> Self {
        Self((field % REGISTERS as u32) as u8)
    }

    /// Its number.
    #[inline(always)]
    pub const fn index(self) -> usize {
        // The remainder changes nothing, but shows the compiler the bound.
        self.0 as usize % REGISTERS
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// A field of an instruction that its text shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The register written.
    Dest,
    /// The first register read.
    Left,
    /// The second register read.
    Right,
    /// A shift count, kept in the right field.
    Count,
    /// Sixteen bits.
    Immediate,
}

/// The operation whose carry an instruction leaves in the flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CarryRule {
    /// Whether it is the borrow of `left - right`, not the carry of `left + right`.
    pub subtracts: bool,
    /// Whether the old carry goes in too.
    pub chained: bool,
}

/// One row of the instruction table.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The mnemonic.
    pub name: &'static str,
    /// Nine bits, or six for an instruction with an immediate.
    pub code: u16,
    /// The operands, in the order of the text.
    pub operands: &'static [Operand],
    /// How it sets carry. Such an instruction sets eq and lt too; the others keep all three.
    pub flags: Option<CarryRule>,
    uses: u8,
}

impl Spec {
    const fn new(
        name: &'static str,
        code: u16,
        operands: &'static [Operand],
        flags: Option<CarryRule>,
    ) -> Self {
        let (mut uses, mut at) = (0, 0);
        while at < operands.len() {
            uses |= 1 << operands[at] as u8;
            at += 1;
        }
        Self { name, code, operands, flags, uses }
    }

    /// Whether the instruction has this operand.
    #[inline(always)]
    pub const fn has(&self, operand: Operand) -> bool {
        self.uses & (1 << operand as u8) != 0
    }
}

const KEEP: Option<CarryRule> = None;
const ADD: Option<CarryRule> = Some(CarryRule { subtracts: false, chained: false });
const ADDC: Option<CarryRule> = Some(CarryRule { subtracts: false, chained: true });
const SUB: Option<CarryRule> = Some(CarryRule { subtracts: true, chained: false });
const SUBC: Option<CarryRule> = Some(CarryRule { subtracts: true, chained: true });

macro_rules! instruction_set {
    ($($opcode:ident $name:literal $code:literal [$($operand:ident)*] $flags:ident $doc:literal)*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Opcode {
            #[default]
            $(#[doc = $doc] $opcode,)*
        }

        impl Opcode {
            /// Every opcode, in the order of the table.
            pub const ALL: &[Self] = &[$(Self::$opcode,)*];
        }

        static TABLE: [Spec; Opcode::ALL.len()] =
            [$(Spec::new($name, $code, &[$(Operand::$operand,)*], $flags),)*];
    };
}

instruction_set! {
    Nop        "nop"       0x000 []                KEEP "Nothing."
    Add        "add"       0x144 [Dest Left Right] ADD  "`d = l + r`"
    Addc       "addc"      0x164 [Dest Left Right] ADDC "`d = l + r + carry`"
    Sub        "sub"       0x154 [Dest Left Right] SUB  "`d = l - r`"
    Subc       "subc"      0x174 [Dest Left Right] SUBC "`d = l - r - carry`"
    Eq         "eq"        0x148 [Dest Left Right] ADD  "`d = l == r`"
    Lt         "lt"        0x158 [Dest Left Right] SUB  "`d = l < r`, signed"
    Ult        "ult"       0x168 [Dest Left Right] KEEP "`d = l < r`, unsigned"
    Or         "or"        0x15C [Dest Left Right] SUB  "`d = l | r`"
    And        "and"       0x16C [Dest Left Right] ADDC "`d = l & r`"
    Xor        "xor"       0x17C [Dest Left Right] SUBC "`d = l ^ r`"
    Not        "not"       0x14C [Dest Left]       KEEP "`d = ~l`"
    Popcnt     "popcnt"    0x170 [Dest Left]       KEEP "`d` = the ones in `l`"
    Shl        "shl"       0x140 [Dest Left Right] ADD  "`d = l << r`"
    Shr        "shr"       0x150 [Dest Left Right] KEEP "`d = l >> r`, logical"
    Shra       "shra"      0x160 [Dest Left Right] SUB  "`d = l >> r`, arithmetic"
    Ishl       "ishl"      0x141 [Dest Left Count] KEEP "`d = l << count`"
    Ishr       "ishr"      0x151 [Dest Left Count] KEEP "`d = l >> count`, logical"
    Ishra      "ishra"     0x161 [Dest Left Count] KEEP "`d = l >> count`, arithmetic"
    Mult       "mult"      0x108 [Left Right]      KEEP "`product = l * r`, signed"
    MultU      "mult_u"    0x109 [Left Right]      KEEP "`product = l * r`, unsigned"
    Multlo     "multlo"    0x128 [Dest]            KEEP "`d` = the product's low half"
    Multhi     "multhi"    0x138 [Dest]            KEEP "`d` = the product's high half"
    Cellshl    "cellshl"   0x112 [Left Right]      KEEP "Shift register = `l` of lane `i + r`"
    Cellshr    "cellshr"   0x111 [Left Right]      KEEP "Shift register = `l` of lane `i - r`"
    Ldsh       "ldsh"      0x130 [Dest]            KEEP "`d` = the shift register"
    Ldix       "ldix"      0x120 [Dest]            KEEP "`d` = the lane's number"
    Read       "read"      0x124 [Dest Right]      KEEP "`d = LS[r]`"
    Write      "write"     0x114 [Left Right]      KEEP "`LS[r] = l`"
    Iread      "iread"     0x34  [Dest Immediate]  KEEP "`d = LS[immediate]`"
    Iwrite     "iwrite"    0x32  [Left Immediate]  KEEP "`LS[immediate] = l`"
    Vload      "vload"     0x35  [Dest Immediate]  KEEP "`d = immediate`"
    WhereCarry "wherecry"  0x11C []                KEEP "Lanes with carry set are active."
    WhereEq    "whereeq"   0x11D []                KEEP "Lanes with eq set are active."
    WhereLt    "wherelt"   0x11E []                KEEP "Lanes with lt set are active."
    EndWhere   "endwhere"  0x11F []                KEEP "All lanes are active."
    Red        "red"       0x100 [Left]            KEEP "Sends the signed sum of active lanes."
    RedU       "red_u"     0x101 [Left]            KEEP "Sends the unsigned sum of active lanes."
    Setlc      "setlc"     0x15  [Immediate]       KEEP "`counter = immediate`"
    Ijmpnzdec  "ijmpnzdec" 0x13  [Immediate]       KEEP "Counts down and jumps back, unless at 0."
}

impl Opcode {
    /// Its row of the table.
    #[inline(always)]
    pub fn spec(self) -> &'static Spec {
        &TABLE[self as usize]
    }

    /// Whether this turns a flag into the mask.
    #[inline(always)]
    pub fn is_where(self) -> bool {
        matches!(self, Self::WhereCarry | Self::WhereEq | Self::WhereLt)
    }
}

/// One instruction. Fields that its opcode lacks are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// The register written.
    pub dest: Reg,
    /// The first register read.
    pub left: Reg,
    /// The second register read.
    pub right: Reg,
    /// The immediate, or a shift's count.
    pub immediate: u16,
}

/// The bit that marks a word as having an immediate.
const IMMEDIATE_FORM: u32 = 1 << 30;

impl Instruction {
    /// `opcode` with every field zero.
    pub fn bare(opcode: Opcode) -> Self {
        Self { opcode, ..Self::default() }
    }

    /// The register that this writes, if any.
    #[inline(always)]
    pub fn written(self) -> Option<Reg> {
        self.opcode.spec().has(Operand::Dest).then_some(self.dest)
    }

    /// Whether this reads `register`.
    #[inline(always)]
    pub fn reads(self, register: Reg) -> bool {
        let spec = self.opcode.spec();
        (spec.has(Operand::Left) && self.left == register)
            || (spec.has(Operand::Right) && self.right == register)
    }

    /// The 32-bit word that the controller takes.
    pub fn encode(self) -> u32 {
        let spec = self.opcode.spec();
        let low = (self.left.index() << 5 | self.dest.index()) as u32;
        let (code, immediate) = (u32::from(spec.code), u32::from(self.immediate));
        if spec.has(Operand::Immediate) {
            code << 26 | immediate << 10 | low
        } else if spec.has(Operand::Count) {
            code << 23 | (immediate & 31) << 10 | low
        } else {
            code << 23 | (self.right.index() as u32) << 10 | low
        }
    }

    /// The instruction that `word` encodes. Register fields that it lacks are ignored.
    pub fn decode(word: u32) -> Option<Self> {
        let has_immediate = word & IMMEDIATE_FORM != 0;
        if !has_immediate && (word >> 15) & 0xFF != 0 {
            return None;
        }
        let code = word >> if has_immediate { 26 } else { 23 };
        let opcode = Opcode::ALL.iter().copied().find(|opcode| {
            let spec = opcode.spec();
            u32::from(spec.code) == code && spec.has(Operand::Immediate) == has_immediate
        })?;
        let mut instruction = Self::bare(opcode);
        for operand in opcode.spec().operands {
            match operand {
                Operand::Dest => instruction.dest = Reg::from_field(word),
                Operand::Left => instruction.left = Reg::from_field(word >> 5),
                Operand::Right => instruction.right = Reg::from_field(word >> 10),
                Operand::Count => instruction.immediate = (word >> 10) as u16 & 31,
                Operand::Immediate => instruction.immediate = (word >> 10) as u16,
            }
        }
        Some(instruction)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spec = self.opcode.spec();
        f.write_str(spec.name)?;
        for (at, operand) in spec.operands.iter().enumerate() {
            f.write_str(if at == 0 { " " } else { ", " })?;
            match operand {
                Operand::Dest => self.dest.fmt(f),
                Operand::Left => self.left.fmt(f),
                Operand::Right => self.right.fmt(f),
                _ if self.opcode == Opcode::Vload => (self.immediate as i16).fmt(f),
                Operand::Count | Operand::Immediate => self.immediate.fmt(f),
            }?;
        }
        Ok(())
    }
}
