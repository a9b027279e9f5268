//! A type that asks for anything, behaves well or badly, and notes every call that it gets.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Debug};

use jsonreel::{Cursor, Document, Value};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, VariantAccess};

use crate::generate::Generator;

/// White space that makes any input long enough for the engine.
pub const PADDING: &str = match str::from_utf8(&[b' '; 256]) {
    Ok(spaces) => spaces,
    Err(_) => unreachable!(),
};

/// Reads `input` with both libraries: as a `Value`, and by a plan that mostly fits `model`.
pub fn check(input: &[u8], model: &[u8], generator: &mut Generator) {
    let lead = if input.starts_with(b"\"") { " " } else { "" };
    let input = &[lead.as_bytes(), input, PADDING.as_bytes()].concat()[..];
    let shown = String::from_utf8_lossy(input);
    let (ours, theirs) =
        (jsonreel_compat::from_slice(input), serde_json::from_slice::<serde_json::Value>(input));
    assert_eq!(outcome::<serde_json::Value>(ours), outcome(theirs), "{shown}");

    let odds = generator.pick(&[usize::MAX, 100, 20, 5]);
    let plan = Document::parse(model).map(|model| Plan::of(model.root(), generator, odds));
    PLAN.set(plan.unwrap_or(ANY.clone()));
    let context = || format!("{shown}\n{:?}", PLAN.with_borrow(Plan::clone));

    let theirs = serde_json::from_slice::<Calls>(input);
    let hides_fault = |call: &String| call.starts_with(KEPT) || call == IGNORED;
    let is_clean = theirs.as_ref().is_ok_and(|calls| !calls.0.iter().any(hides_fault));
    RUNS.set((0, 0));
    assert_eq!(
        outcome::<Calls>(jsonreel_compat::from_slice(input)),
        outcome(theirs),
        "{}",
        context()
    );
    if jsonreel::validate(input).is_err() || input.starts_with("\u{feff}".as_bytes()) {
        assert_eq!(RUNS.get(), (0, 1), "{}", context());
    } else if is_clean && input.iter().filter(|byte| b"[{".contains(byte)).count() < 100 {
        assert_eq!(RUNS.get(), (1, 0), "{}", context());
    }
    if let Ok(text) = str::from_utf8(input) {
        let (ours, theirs) = (jsonreel_compat::from_str(text), serde_json::from_str::<Calls>(text));
        assert_eq!(outcome::<Calls>(ours), outcome(theirs), "{}", context());
    }
}

/// All that a program can see of a result.
pub fn outcome<T: Debug>(result: serde_json::Result<T>) -> String {
    match result {
        Ok(value) => format!("{value:?}"),
        Err(error) => format!("{:?} {error:?}", error.classify()),
    }
}

/// A small value whose keys spell numbers and booleans, and which may be read as a variant.
pub fn keyed(generator: &mut Generator) -> String {
    let key = match generator.within(0..=5) {
        0 | 1 => generator.number(),
        2 => generator.number_lookalike(),
        _ => {
            let keys = ["-0", "0", "7", "-7", "true", "false", r"\u0031", r"tru\u0065", " 1", ""];
            generator.pick(&keys).into()
        }
    };
    match generator.within(0..=7) {
        0 => format!(r#""{key}""#),
        1 => format!("[{key}]"),
        _ => format!(r#"{{"{key}":{}}}"#, generator.value(0)),
    }
}

const KEPT: &str = "kept the error";
/// serde_json then takes `{}` for an enum, and the stand-in leaves that to it.
const IGNORED: &str = "ignored the variant";

thread_local! {
    static PLAN: RefCell<Plan> = RefCell::new(ANY.clone());
    static CALLS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// How often a plan has run on the engine, and how often on serde_json.
    static RUNS: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
}

fn note(call: String) {
    CALLS.with_borrow_mut(|calls| calls.push(call));
}

#[derive(Debug)]
struct Calls(Vec<String>);

impl<'de> Deserialize<'de> for Calls {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ((ours, theirs), is_ours) = (RUNS.get(), type_name::<D>().contains("jsonreel::"));
        RUNS.set((ours + u32::from(is_ours), theirs + u32::from(!is_ours)));
        CALLS.take();
        PLAN.with_borrow(|plan| plan.deserialize(deserializer))?;
        Ok(Calls(CALLS.take()))
    }
}

#[derive(Clone, Debug)]
struct Plan {
    ask: &'static str,
    quirk: Option<Quirk>,
    /// For an object, keys and values in turn.
    children: Vec<Plan>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Quirk {
    ReadsNothing,
    RefusesInVisitor,
    RefusesAfterReading,
    KeepsItsError,
    KeepsErrorsOfChildren,
    StopsEarly,
    SkipsValues,
    ReadsValuesTwice,
}

static ANY: Plan = Plan { ask: "any", quirk: None, children: Vec::new() };

const ALWAYS: &str = "any ignored_any option newtype raw";
const NULLS: &str = "unit unit_struct";
const INTEGERS: &str = "i8 i16 i32 i64 u8 u16 u32 u64 i128 u128 f32 f64";
const FLOATS: &str = "f32 f64 i64";
const STRINGS: &str = "char str string identifier bytes byte_buf unit_variant";
const ARRAYS: &str = "seq tuple tuple_struct struct bytes";
const OBJECTS: &str = "map struct";
const VARIANTS: &str = "unit_variant newtype_variant tuple_variant struct_variant";

impl Plan {
    /// One choice in `odds` is a quirk, and one is a call that may not fit the value.
    fn of(value: Cursor, generator: &mut Generator, odds: usize) -> Plan {
        let mut children = Vec::new();
        let fitting = match value.value() {
            Value::Null => NULLS,
            Value::Bool(_) => "bool",
            Value::String(_) => STRINGS,
            Value::Array(elements) => {
                children.extend(elements.map(|element| Plan::of(element, generator, odds)));
                ARRAYS
            }
            Value::Object(members) => {
                for (key, value) in members {
                    let fitting = match key {
                        "true" | "false" => "bool",
                        _ if key.trim().parse::<f64>().is_ok() => INTEGERS,
                        _ => STRINGS,
                    };
                    children.push(Plan::choose(fitting, Vec::new(), generator, odds));
                    children.push(Plan::of(value, generator, odds));
                }
                if children.len() == 2 && generator.one_in(2) { VARIANTS } else { OBJECTS }
            }
            _ if value.is_integer() => INTEGERS,
            _ => FLOATS,
        };
        if fitting == STRINGS {
            children.push(Plan::choose("identifier", Vec::new(), generator, odds));
        }
        Plan::choose(fitting, children, generator, odds)
    }

    fn choose(fitting: &'static str, children: Vec<Plan>, g: &mut Generator, odds: usize) -> Plan {
        use Quirk::*;
        let all = [NULLS, "bool", INTEGERS, STRINGS, ARRAYS, OBJECTS, VARIANTS];
        let asks = match (g.one_in(odds), g.one_in(4)) {
            (true, _) => g.pick(&all),
            (_, true) => ALWAYS,
            _ => fitting,
        };
        let ask = g.pick(&asks.split(' ').collect::<Vec<_>>());
        let of_any = [ReadsNothing, RefusesInVisitor, RefusesAfterReading, KeepsItsError];
        let of_parents = [KeepsErrorsOfChildren, StopsEarly, SkipsValues, ReadsValuesTwice];
        let quirk = g.one_in(odds).then(|| g.pick(&[of_any, of_parents].concat()));
        let children = match ask {
            "option" | "newtype" => vec![Plan::choose(fitting, children, g, odds)],
            "raw" => Vec::new(),
            _ => children,
        };
        Plan { ask, quirk, children }
    }

    fn has(&self, quirk: Quirk) -> bool {
        self.quirk == Some(quirk)
    }

    fn child(&self, index: usize) -> &Plan {
        self.children.get(index).unwrap_or(&ANY)
    }

    fn visited<E: de::Error>(&self, call: String) -> Result<(), E> {
        note(call);
        if self.has(Quirk::RefusesInVisitor) { Err(self.refusal()) } else { Ok(()) }
    }

    /// serde_json has words of its own for this one.
    fn refusal<E: de::Error>(&self) -> E {
        E::invalid_type(de::Unexpected::Float(1e100), &self)
    }

    /// With `quirk`, notes an error and goes on.
    fn keep<T, E: de::Error>(&self, quirk: Quirk, result: Result<T, E>, or: T) -> Result<T, E> {
        match result {
            Err(error) if self.has(quirk) => {
                note(format!("{KEPT} {error:?}"));
                Ok(or)
            }
            other => other,
        }
    }

    /// Whether to ask for the child at `index`, and what to assume if that fails.
    fn goes_on(&self, index: usize) -> Option<Option<()>> {
        let stops = self.has(Quirk::StopsEarly) && index + 2 > self.children.len();
        (!stops).then_some((index < self.children.len()).then_some(()))
    }
}

impl<'de> DeserializeSeed<'de> for &Plan {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, d: D) -> Result<(), D::Error> {
        let result = match self.ask {
            _ if self.has(Quirk::ReadsNothing) => Ok(()),
            "any" => d.deserialize_any(self),
            "ignored_any" => d.deserialize_ignored_any(self),
            "option" => d.deserialize_option(self),
            "newtype" => d.deserialize_newtype_struct("Name", self),
            "raw" => d.deserialize_newtype_struct("$serde_json::private::RawValue", self),
            "unit" => d.deserialize_unit(self),
            "unit_struct" => d.deserialize_unit_struct("Name", self),
            "bool" => d.deserialize_bool(self),
            "i8" => d.deserialize_i8(self),
            "i16" => d.deserialize_i16(self),
            "i32" => d.deserialize_i32(self),
            "i64" => d.deserialize_i64(self),
            "i128" => d.deserialize_i128(self),
            "u8" => d.deserialize_u8(self),
            "u16" => d.deserialize_u16(self),
            "u32" => d.deserialize_u32(self),
            "u64" => d.deserialize_u64(self),
            "u128" => d.deserialize_u128(self),
            "f32" => d.deserialize_f32(self),
            "f64" => d.deserialize_f64(self),
            "char" => d.deserialize_char(self),
            "str" => d.deserialize_str(self),
            "string" => d.deserialize_string(self),
            "identifier" => d.deserialize_identifier(self),
            "bytes" => d.deserialize_bytes(self),
            "byte_buf" => d.deserialize_byte_buf(self),
            "seq" => d.deserialize_seq(self),
            "tuple" => d.deserialize_tuple(2, self),
            "tuple_struct" => d.deserialize_tuple_struct("Name", 2, self),
            "map" => d.deserialize_map(self),
            "struct" => d.deserialize_struct("Name", &["a"], self),
            _ => d.deserialize_enum("Name", &["a"], self),
        };
        self.keep(Quirk::KeepsItsError, result, ())?;
        if self.has(Quirk::RefusesAfterReading) { Err(self.refusal()) } else { Ok(()) }
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<(), E> {
            self.visited(format!("{} {value:?}", stringify!($method)))
        }
    )*};
}

impl<'de> de::Visitor<'de> for &Plan {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.ask)
    }

    scalars! {
        visit_bool(bool) visit_char(char) visit_f32(f32)
        visit_i8(i8) visit_i16(i16) visit_i32(i32) visit_i64(i64) visit_i128(i128)
        visit_u8(u8) visit_u16(u16) visit_u32(u32) visit_u64(u64) visit_u128(u128)
        visit_str(&str) visit_borrowed_str(&'de str) visit_string(String)
        visit_bytes(&[u8]) visit_borrowed_bytes(&'de [u8]) visit_byte_buf(Vec<u8>)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        // Asked for an `f32`, serde_json rounds these integers to an `f64`, and so rounds twice.
        let is_rounded_twice =
            self.ask == "f32" && (-2f64.powi(64)..=-2f64.powi(63)).contains(&value);
        self.visited(format!("visit_f64 {:?}", if is_rounded_twice { -1e19 } else { value }))
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.visited("visit_unit".into())
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visited("visit_none".into())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.visited("visit_some".into())?;
        self.keep(Quirk::KeepsErrorsOfChildren, self.child(0).deserialize(deserializer), ())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.visited("visit_newtype_struct".into())?;
        self.keep(Quirk::KeepsErrorsOfChildren, self.child(0).deserialize(deserializer), ())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let mut index = 0;
        while let Some(assumed) = self.goes_on(index) {
            note(format!("element {:?}", seq.size_hint()));
            let element = seq.next_element_seed(self.child(index));
            let Some(()) = self.keep(Quirk::KeepsErrorsOfChildren, element, assumed)? else {
                break;
            };
            index += 1;
        }
        self.visited("visit_seq".into())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        // The maps that stand for a number or a raw value panic if they are misused.
        let is_object =
            type_name::<A>().contains("Children") || type_name::<A>().contains("Access");
        let (plan, mut index) = (if is_object { self } else { &ANY }, 0);
        while let Some(assumed) = plan.goes_on(index) {
            note(format!("member {:?}", map.size_hint()));
            let key = map.next_key_seed(plan.child(index));
            let Some(()) = plan.keep(Quirk::KeepsErrorsOfChildren, key, assumed)? else { break };
            let reads = match plan.quirk {
                Some(Quirk::SkipsValues) => index / 2 % 2 * 2,
                Some(Quirk::ReadsValuesTwice) => 2,
                _ => 1,
            };
            for _ in 0..reads {
                let value = map.next_value_seed(plan.child(index + 1));
                plan.keep(Quirk::KeepsErrorsOfChildren, value, ())?;
            }
            index += 2;
        }
        self.visited("visit_map".into())
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        self.visited("visit_enum".into())?;
        if self.has(Quirk::StopsEarly) {
            note(IGNORED.into());
            return Ok(());
        }
        let content = self.child(1);
        let result = access.variant_seed(self.child(0)).and_then(|((), variant)| match self.ask {
            _ if self.has(Quirk::SkipsValues) => Ok(()),
            "unit_variant" => variant.unit_variant(),
            "newtype_variant" => variant.newtype_variant_seed(content),
            "tuple_variant" => variant.tuple_variant(2, content),
            _ => variant.struct_variant(&["a"], content),
        });
        self.keep(Quirk::KeepsErrorsOfChildren, result, ())
    }
}
