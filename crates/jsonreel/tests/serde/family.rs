//! Derived types that between them use all of serde's data model.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

macro_rules! family {
    ($($item:item)*) => {$(
        #[derive(Arbitrary, Serialize, Deserialize, Debug)]
        $item
    )*};
}

/// A float that JSON can hold.
#[derive(Serialize, Deserialize, Debug)]
pub struct Finite<T>(T);

impl<'a, T: Arbitrary<'a> + Copy + Default + Into<f64>> Arbitrary<'a> for Finite<T> {
    fn arbitrary(choices: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let value: T = choices.arbitrary()?;
        Ok(Finite(if value.into().is_finite() { value } else { T::default() }))
    }
}

family! {
    pub enum Any {
        Scalars(Scalars),
        Shapes(Shapes),
        Maps(Box<Maps>),
        External(Vec<External>),
        Internal(Vec<Internal>),
        Adjacent(Vec<Adjacent>),
        Untagged(Vec<Untagged>),
        Flat(Flat),
        Attributes(Attributes),
        Pair(Box<Any>, Option<Box<Any>>),
    }

    pub struct Scalars {
        signed: (i8, i16, i32, i64, i128),
        unsigned: (u8, u16, u32, u64, u128),
        floats: (Finite<f32>, Finite<f64>),
        flag: bool,
        letter: char,
        text: String,
    }

    pub struct Unit;
    pub struct Empty {}
    pub struct Point(i16, i16);

    pub struct Shapes {
        nothing: ((), Unit, Empty, [u8; 0]),
        point: Point,
        maybe: Option<Option<u8>>,
        grid: [[bool; 2]; 2],
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
        library: (IpAddr, Duration, Result<u8, String>, std::num::NonZeroU8),
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub enum Colour { Red, Green }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Id(u32);

    pub struct Maps {
        small: BTreeMap<i8, ()>,
        signed: BTreeMap<i64, u8>,
        unsigned: BTreeMap<u64, u8>,
        wide: (BTreeMap<i128, u8>, BTreeMap<u128, u8>),
        flags: BTreeMap<bool, u8>,
        letters: BTreeMap<char, u8>,
        colours: BTreeMap<Colour, u8>,
        ids: BTreeMap<Id, Vec<u8>>,
        addresses: BTreeMap<IpAddr, u8>,
        names: BTreeMap<String, String>,
    }

    pub enum External {
        Unit,
        Newtype(Option<i32>),
        Tuple(u8, String),
        EmptyTuple(),
        Struct { x: Finite<f64>, colour: Colour },
        EmptyStruct {},
    }

    pub struct Inner { count: u64, offset: i64, ratio: Finite<f64> }

    #[serde(tag = "type")]
    pub enum Internal { Unit, Newtype(Inner), Struct { name: String, inner: Vec<External> } }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Unit, Newtype(u64), Tuple(i8, bool), Struct { x: Option<char> } }

    #[serde(untagged)]
    pub enum Untagged {
        Null,
        Count(u64),
        Signed(i64),
        Float(Finite<f64>),
        Text(String),
        List(Vec<i8>),
        Struct(Inner),
    }

    pub struct Flat {
        id: u8,
        #[serde(flatten)]
        inner: Inner,
        #[serde(flatten)]
        rest: BTreeMap<String, Untagged>,
    }

    #[serde(rename_all = "SCREAMING-KEBAB-CASE", deny_unknown_fields)]
    pub struct Attributes {
        #[serde(rename = "needs \"escapes\"\n")]
        escaped: u8,
        #[serde(rename = "")]
        nameless: u8,
        #[serde(default, skip_serializing_if = "Option::is_none", alias = "other")]
        left_out: Option<u8>,
        a_name_that_is_longer_than_any_of_the_short_forms_that_a_writer_has: u8,
    }
}
