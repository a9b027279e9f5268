//! Reading a value as a Rust type.

use std::str::FromStr;

use super::Cursor;
use crate::engine::nearest_float;
use crate::error::Result;
use crate::tape::tag;

macro_rules! integer_reads {
    ($($name:ident: $type:ty),*) => {$(
        #[doc = concat!("The value as `", stringify!($type), "`.")]
        ///
        /// # Errors
        ///
        /// If it is not a number without fraction or exponent, or does not fit.
        #[inline]
        pub fn $name(self) -> Result<$type> {
            self.integer(stringify!($type))
        }
    )*};
}

impl<'a> Cursor<'a> {
    /// Whether the value is `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self.word().tag() == tag::NULL
    }

    /// Whether the value is a number without fraction or exponent, of any size.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.word().tag(), tag::I64 | tag::U64 | tag::OTHER_INTEGER)
    }

    /// The value as `bool`.
    ///
    /// # Errors
    ///
    /// If it is neither `true` nor `false`.
    #[inline]
    pub fn as_bool(self) -> Result<bool> {
        match self.word().tag() {
            tag @ (tag::TRUE | tag::FALSE) => Ok(tag == tag::TRUE),
            _ => Err(self.wrong_type("a boolean")),
        }
    }

    /// The decoded string, borrowed from the input or, if it had escapes, from the document.
    ///
    /// # Errors
    ///
    /// If the value is not a string.
    #[inline]
    pub fn as_str(self) -> Result<&'a str> {
        let word = self.word();
        match word.tag() {
            tag::STRING | tag::LONG_STRING | tag::ESCAPED_STRING => Ok(self.text(word)),
            _ => Err(self.wrong_type("a string")),
        }
    }

    integer_reads!(
        as_i8: i8, as_i16: i16, as_i32: i32, as_i64: i64, as_i128: i128, as_isize: isize,
        as_u8: u8, as_u16: u16, as_u32: u32, as_u64: u64, as_u128: u128, as_usize: usize
    );

    #[inline(always)]
    fn integer<T: TryFrom<i64> + TryFrom<u64> + FromStr>(self, name: &str) -> Result<T> {
        let value = match self.word().tag() {
            tag::I64 => T::try_from(self.second_word() as i64).ok(),
            tag::U64 => T::try_from(self.second_word()).ok(),
            tag::OTHER_INTEGER => match self.source() {
                "-0" => T::try_from(0u64).ok(),
                text => text.parse().ok(),
            },
            _ => return Err(self.wrong_type("an integer")),
        };
        value.ok_or_else(|| self.out_of_range(name))
    }

    /// The `f64` nearest to any number.
    ///
    /// # Errors
    ///
    /// If the value is not a number, or is too large, as `1e999` is.
    ///
    /// ```
    /// let doc = jsonreel::Document::parse(b"[7, 1e999]")?;
    /// assert_eq!(doc.root().at(0)?.as_f64()?, 7.0);
    /// assert_eq!(doc.root().at(1)?.as_f64().unwrap_err().kind(), jsonreel::ErrorKind::OutOfRange);
    /// # Ok::<(), jsonreel::Error>(())
    /// ```
    #[inline]
    pub fn as_f64(self) -> Result<f64> {
        match self.word().tag() {
            tag::I64 => Ok(self.second_word() as i64 as f64),
            tag::U64 => Ok(self.second_word() as f64),
            tag::F64 | tag::OTHER_INTEGER => Some(f64::from_bits(self.second_word()))
                .filter(|value| value.is_finite())
                .ok_or_else(|| self.out_of_range("f64")),
            _ => Err(self.wrong_type("a number")),
        }
    }

    /// The `f32` nearest to any number. The text is rounded once, never twice through `f64`.
    ///
    /// # Errors
    ///
    /// If the value is not a number, or is too large, as `1e39` is.
    #[inline]
    pub fn as_f32(self) -> Result<f32> {
        match self.word().tag() {
            tag::I64 => Ok(self.second_word() as i64 as f32),
            tag::U64 => Ok(self.second_word() as f32),
            tag::F64 | tag::OTHER_INTEGER => {
                // Narrowing a normal `f64` goes wrong only if it lies halfway between two `f32`s.
                const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
                let bits = self.second_word();
                let is_halfway = bits.trailing_zeros() == DROPPED_BITS - 1;
                let narrowed = f64::from_bits(bits) as f32;
                if !is_halfway && narrowed.is_finite() && narrowed.abs() > f32::MIN_POSITIVE {
                    return Ok(narrowed);
                }
                let value = nearest_float::<f32>(self.source().as_bytes());
                value.filter(|value| value.is_finite()).ok_or_else(|| self.out_of_range("f32"))
            }
            _ => Err(self.wrong_type("a number")),
        }
    }
}
