//! The instructions that we use, described once: encoding, C intrinsic and meaning.

use std::array;

use iced_x86::Code;

pub const LANES: usize = 8;

pub type Vector = [u32; LANES];

/// How an instruction takes its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// One register.
    Unary,
    /// One register and an immediate.
    UnaryImmediate,
    /// The low half of one register.
    FromHalf,
    /// One register, into the low half of the result.
    ToHalf,
    /// A register, and a register or memory.
    Binary,
    /// The same, in either order.
    Commutative,
    BinaryImmediate,
    /// Two values, of which the second may be in memory, and a mask.
    Blend,
    /// `a * b` and `c`. The main encoding overwrites `a`, and this one `c`.
    Fused(Code),
}

pub(crate) struct Description {
    pub code: Code,
    pub form: Form,
    pub intrinsic: &'static str,
    /// The C types of the operands and of the result: `ps`, `pd` or `si256`.
    pub types: (&'static str, &'static str),
    pub meaning: fn(&[Vector; 3], u8) -> Vector,
}

macro_rules! floats {
    (|$($operand:ident),*| $result:expr) => {
        |v, _| array::from_fn(|i| {
            let [$($operand,)* ..] = v.map(|vector| f32::from_bits(vector[i]));
            $result
        })
    };
}

macro_rules! doubles {
    (|$($operand:ident),*| $result:expr) => {
        |v, _| from_doubles(|i| {
            let [$($operand,)* ..] = v.map(|vector| double(&vector, i));
            $result
        })
    };
}

macro_rules! words {
    (|$a:ident, $b:ident| $result:expr) => {
        |v, _| {
            array::from_fn(|i| {
                let ($a, $b) = (v[0][i], v[1][i]);
                $result
            })
        }
    };
}

macro_rules! instructions {
    ($($opcode:ident $code:ident $form:expr, $intrinsic:literal $types:ident $meaning:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($opcode),* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$opcode),*];
        }

        static TABLE: &[Description] = {
            use Form::*;
            &[$(Description {
                code: Code::$code,
                form: $form,
                intrinsic: $intrinsic,
                types: $types,
                meaning: $meaning,
            }),*]
        };
    };
}

const PS: (&str, &str) = ("ps", "ps");
const PD: (&str, &str) = ("pd", "pd");
const SI: (&str, &str) = ("si256", "si256");
const PS_TO_SI: (&str, &str) = ("ps", "si256");
const SI_TO_PS: (&str, &str) = ("si256", "ps");
const PS_TO_PD: (&str, &str) = ("ps", "pd");
const PD_TO_PS: (&str, &str) = ("pd", "ps");

instructions! {
    Add VEX_Vaddps_ymm_ymm_ymmm256 Commutative, "add_ps" PS floats!(|a, b| (a + b).to_bits());
    Sub VEX_Vsubps_ymm_ymm_ymmm256 Binary, "sub_ps" PS floats!(|a, b| (a - b).to_bits());
    Mul VEX_Vmulps_ymm_ymm_ymmm256 Commutative, "mul_ps" PS floats!(|a, b| (a * b).to_bits());
    Div VEX_Vdivps_ymm_ymm_ymmm256 Binary, "div_ps" PS floats!(|a, b| (a / b).to_bits());
    Sqrt VEX_Vsqrtps_ymm_ymmm256 Unary, "sqrt_ps" PS floats!(|a| a.sqrt().to_bits());
    Min VEX_Vminps_ymm_ymm_ymmm256 Binary, "min_ps" PS
        floats!(|a, b| if a < b { a } else { b }.to_bits());
    Max VEX_Vmaxps_ymm_ymm_ymmm256 Binary, "max_ps" PS
        floats!(|a, b| if a > b { a } else { b }.to_bits());
    Fma VEX_Vfmadd213ps_ymm_ymm_ymmm256 Fused(Code::VEX_Vfmadd231ps_ymm_ymm_ymmm256),
        "fmadd_ps" PS floats!(|a, b, c| a.mul_add(b, c).to_bits());
    Fms VEX_Vfmsub213ps_ymm_ymm_ymmm256 Fused(Code::VEX_Vfmsub231ps_ymm_ymm_ymmm256),
        "fmsub_ps" PS floats!(|a, b, c| a.mul_add(b, -c).to_bits());
    Fnma VEX_Vfnmadd213ps_ymm_ymm_ymmm256 Fused(Code::VEX_Vfnmadd231ps_ymm_ymm_ymmm256),
        "fnmadd_ps" PS floats!(|a, b, c| (-a).mul_add(b, c).to_bits());
    Round VEX_Vroundps_ymm_ymmm256_imm8 UnaryImmediate, "round_ps" PS round;
    Compare VEX_Vcmpps_ymm_ymm_ymmm256_imm8 BinaryImmediate, "cmp_ps" PS compare;
    Truncate VEX_Vcvttps2dq_ymm_ymmm256 Unary, "cvttps_epi32" PS_TO_SI
        floats!(|a| if a.abs() < 2_147_483_648.0 { a as i32 } else { i32::MIN } as u32);
    ToFloat VEX_Vcvtdq2ps_ymm_ymmm256 Unary, "cvtepi32_ps" SI_TO_PS
        |v, _| v[0].map(|word| (word as i32 as f32).to_bits());
    Widen VEX_Vcvtps2pd_ymm_xmmm128 FromHalf, "cvtps_pd" PS_TO_PD
        |v, _| from_doubles(|i| f32::from_bits(v[0][i]).into());
    Narrow VEX_Vcvtpd2ps_xmm_ymmm256 ToHalf, "cvtpd_ps" PD_TO_PS
        |v, _| array::from_fn(|i| if i < 4 { (double(&v[0], i) as f32).to_bits() } else { 0 });
    AddDouble VEX_Vaddpd_ymm_ymm_ymmm256 Commutative, "add_pd" PD doubles!(|a, b| a + b);
    MulDouble VEX_Vmulpd_ymm_ymm_ymmm256 Commutative, "mul_pd" PD doubles!(|a, b| a * b);
    FmaDouble VEX_Vfmadd213pd_ymm_ymm_ymmm256 Fused(Code::VEX_Vfmadd231pd_ymm_ymm_ymmm256),
        "fmadd_pd" PD doubles!(|a, b, c| a.mul_add(b, c));
    FmsDouble VEX_Vfmsub213pd_ymm_ymm_ymmm256 Fused(Code::VEX_Vfmsub231pd_ymm_ymm_ymmm256),
        "fmsub_pd" PD doubles!(|a, b, c| a.mul_add(b, -c));
    ShiftLeftDouble VEX_Vpsllq_ymm_ymm_imm8 UnaryImmediate, "slli_epi64" SI
        |v, n| from_doubles(|i| f64::from_bits(double(&v[0], i).to_bits().unbounded_shl(n.into())));
    AddInt VEX_Vpaddd_ymm_ymm_ymmm256 Commutative, "add_epi32" SI words!(|a, b| a.wrapping_add(b));
    SubInt VEX_Vpsubd_ymm_ymm_ymmm256 Binary, "sub_epi32" SI words!(|a, b| a.wrapping_sub(b));
    MulInt VEX_Vpmulld_ymm_ymm_ymmm256 Commutative, "mullo_epi32" SI
        words!(|a, b| a.wrapping_mul(b));
    MinInt VEX_Vpminsd_ymm_ymm_ymmm256 Commutative, "min_epi32" SI
        words!(|a, b| (a as i32).min(b as i32) as u32);
    MaxInt VEX_Vpmaxsd_ymm_ymm_ymmm256 Commutative, "max_epi32" SI
        words!(|a, b| (a as i32).max(b as i32) as u32);
    MinUnsigned VEX_Vpminud_ymm_ymm_ymmm256 Commutative, "min_epu32" SI words!(|a, b| a.min(b));
    GreaterInt VEX_Vpcmpgtd_ymm_ymm_ymmm256 Binary, "cmpgt_epi32" SI
        words!(|a, b| mask(a as i32 > b as i32));
    EqualInt VEX_Vpcmpeqd_ymm_ymm_ymmm256 Commutative, "cmpeq_epi32" SI words!(|a, b| mask(a == b));
    And VEX_Vpand_ymm_ymm_ymmm256 Commutative, "and_si256" SI words!(|a, b| a & b);
    Or VEX_Vpor_ymm_ymm_ymmm256 Commutative, "or_si256" SI words!(|a, b| a | b);
    Xor VEX_Vpxor_ymm_ymm_ymmm256 Commutative, "xor_si256" SI words!(|a, b| a ^ b);
    ShiftLeft VEX_Vpslld_ymm_ymm_imm8 UnaryImmediate, "slli_epi32" SI
        |v, n| v[0].map(|word| word.unbounded_shl(n.into()));
    ShiftRight VEX_Vpsrad_ymm_ymm_imm8 UnaryImmediate, "srai_epi32" SI
        |v, n| v[0].map(|word| (word as i32).unbounded_shr(n.into()) as u32);
    Select VEX_Vblendvps_ymm_ymm_ymmm256_ymm Blend, "blendv_ps" PS
        |v, _| array::from_fn(|i| v[(v[2][i] >> 31) as usize][i]);
    BlendLanes VEX_Vblendps_ymm_ymm_ymmm256_imm8 BinaryImmediate, "blend_ps" PS
        |v, n| array::from_fn(|i| v[usize::from(n >> i & 1)][i]);
    Permute VEX_Vpermd_ymm_ymm_ymmm256 Binary, "permutevar8x32_epi32" SI
        |v, _| v[0].map(|index| v[1][index as usize % LANES]);
    Shuffle VEX_Vshufps_ymm_ymm_ymmm256_imm8 BinaryImmediate, "shuffle_ps" PS
        |v, n| array::from_fn(|i| v[i / 2 % 2][i / 4 * 4 + usize::from(n >> (i % 4 * 2) & 3)]);
    UnpackLow VEX_Vunpcklps_ymm_ymm_ymmm256 Binary, "unpacklo_ps" PS
        |v, _| array::from_fn(|i| v[i % 2][i / 4 * 4 + i % 4 / 2]);
    UnpackHigh VEX_Vunpckhps_ymm_ymm_ymmm256 Binary, "unpackhi_ps" PS
        |v, _| array::from_fn(|i| v[i % 2][i / 4 * 4 + i % 4 / 2 + 2]);
    Halves VEX_Vperm2f128_ymm_ymm_ymmm256_imm8 BinaryImmediate, "permute2f128_ps" PS halves;
}

impl Opcode {
    /// Immediates of `Compare`. Only the last holds of a NaN.
    pub const EQUAL: u8 = 0;
    pub const LESS: u8 = 1;
    pub const LESS_OR_EQUAL: u8 = 2;
    pub const NOT_LESS: u8 = 5;
    /// The immediate of `Round` that rounds down. Any other that we use rounds to nearest.
    pub const DOWN: u8 = 9;

    pub(crate) fn describe(self) -> &'static Description {
        &TABLE[self as usize]
    }

    /// Its intrinsic, without `_mm256_`.
    pub fn name(self) -> &'static str {
        self.describe().intrinsic
    }

    /// Whether each 32-bit lane of the result depends on that lane of the operands alone.
    pub fn is_lanewise(self) -> bool {
        use Opcode::*;
        let (operand, result) = self.describe().types;
        let crosses =
            [ShiftLeftDouble, BlendLanes, Permute, Shuffle, UnpackLow, UnpackHigh, Halves];
        operand != "pd" && result != "pd" && !crosses.contains(&self)
    }

    /// The immediates of a lanewise instruction that the interpreter gives a meaning.
    pub fn lane_immediates(self) -> Option<std::ops::RangeInclusive<i32>> {
        self.has_immediate().then_some(match self {
            Self::Round => 8..=9,
            Self::Compare => 0..=7,
            _ => 0..=31,
        })
    }

    pub fn operands(self) -> usize {
        match self.describe().form {
            Form::Unary | Form::UnaryImmediate | Form::FromHalf | Form::ToHalf => 1,
            Form::Binary | Form::Commutative | Form::BinaryImmediate => 2,
            Form::Blend | Form::Fused(_) => 3,
        }
    }

    pub(crate) fn has_immediate(self) -> bool {
        matches!(self.describe().form, Form::UnaryImmediate | Form::BinaryImmediate)
    }

    pub fn compute(self, operands: &[Vector; 3], immediate: u8) -> Vector {
        (self.describe().meaning)(operands, immediate)
    }
}

fn mask(holds: bool) -> u32 {
    if holds { u32::MAX } else { 0 }
}

fn double(vector: &Vector, lane: usize) -> f64 {
    f64::from_bits(u64::from(vector[2 * lane + 1]) << 32 | u64::from(vector[2 * lane]))
}

fn from_doubles(lane: impl Fn(usize) -> f64) -> Vector {
    array::from_fn(|i| (lane(i / 2).to_bits() >> (i % 2 * 32)) as u32)
}

fn round(operands: &[Vector; 3], mode: u8) -> Vector {
    let rounded = if mode == Opcode::DOWN { f32::floor } else { f32::round_ties_even };
    operands[0].map(|word| rounded(f32::from_bits(word)).to_bits())
}

fn compare(operands: &[Vector; 3], predicate: u8) -> Vector {
    array::from_fn(|i| {
        let [a, b, _] = operands.map(|vector| f32::from_bits(vector[i]));
        mask(
            [a == b, a < b, a <= b, a.is_nan() || b.is_nan()][usize::from(predicate & 3)]
                != (predicate & 4 != 0),
        )
    })
}

fn halves(operands: &[Vector; 3], choice: u8) -> Vector {
    array::from_fn(|i| {
        let half = usize::from(choice >> (i / 4 * 4) & 3);
        operands[half / 2][half % 2 * 4 + i % 4]
    })
}
