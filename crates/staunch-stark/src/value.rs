use crate::ir::EnumId;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A 64-bit signed integer.
    Int,
    /// An IEEE double.
    Real,
    /// `true` or `false`.
    Bool,
    /// A declared enumeration.
    Enum(EnumId),
}

impl Type {
    /// Whether it is `int` or `real`.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Real)
    }
}

/// A value of a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// An `int`.
    Int(i64),
    /// A `real`.
    Real(f64),
    /// A `bool`.
    Bool(bool),
    /// An enumeration, and the index of one of its values.
    Enum(EnumId, u32),
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        match self {
            Self::Int(_) => Type::Int,
            Self::Real(_) => Type::Real,
            Self::Bool(_) => Type::Bool,
            Self::Enum(id, _) => Type::Enum(id),
        }
    }

    /// The value as a number: a bool counts 0 or 1, and an enum value its index.
    #[inline]
    pub fn to_real(self) -> f64 {
        match self {
            Self::Real(real) => real,
            _ => self.to_bits() as i64 as f64,
        }
    }

    /// The evaluators hold every value as 64 bits, since each operation knows its types.
    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        match self {
            Self::Int(int) => int as u64,
            Self::Real(real) => real.to_bits(),
            Self::Bool(truth) => truth.into(),
            Self::Enum(_, index) => index.into(),
        }
    }

    #[inline]
    pub(crate) fn from_bits(ty: Type, bits: u64) -> Self {
        match ty {
            Type::Int => Self::Int(bits as i64),
            Type::Real => Self::Real(f64::from_bits(bits)),
            Type::Bool => Self::Bool(bits != 0),
            Type::Enum(id) => Self::Enum(id, bits as u32),
        }
    }
}
