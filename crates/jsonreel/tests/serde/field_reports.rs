//! Mistakes that users have met in other serde implementations of JSON.

use jsonreel::{from_str, to_string, to_string_pretty};
use serde::{Deserialize, Serialize, de};

#[test]
fn floats_are_right_to_the_last_bit() {
    let json = "[0.9999999999999997,9007199254740985.0]";
    let floats: Vec<f64> = from_str(json).unwrap();
    let bits: Vec<_> = floats.iter().map(|float| float.to_bits()).collect();
    assert_eq!(bits, [0x3fef_ffff_ffff_fffd, 0x433f_ffff_ffff_fff9]);
    assert_eq!(to_string(&floats).unwrap(), json);
}

#[test]
fn minus_zero_is_an_integer_and_a_float() {
    #[derive(Deserialize)]
    struct Change {
        delta: i64,
        gain: f64,
    }
    let change: Change = from_str(r#"{"delta":-0,"gain":-0}"#).unwrap();
    assert_eq!((change.delta, change.gain.to_bits()), (0, 1 << 63));
}

#[test]
fn floats_pass_through_buffered_enums_and_flatten() {
    #[derive(Deserialize, PartialEq, Debug)]
    #[serde(tag = "shape")]
    enum Tagged {
        Disc { radius: f64 },
    }
    #[derive(Deserialize, PartialEq, Debug)]
    #[serde(untagged)]
    enum Untagged {
        Disc { radius: f64 },
    }
    #[derive(Deserialize)]
    struct Flat {
        #[serde(flatten)]
        shape: Tagged,
    }
    let json = r#"{"radius":2.75,"shape":"Disc"}"#;
    assert_eq!(from_str::<Tagged>(json).unwrap(), Tagged::Disc { radius: 2.75 });
    assert_eq!(from_str::<Untagged>(json).unwrap(), Untagged::Disc { radius: 2.75 });
    assert_eq!(from_str::<Flat>(json).unwrap().shape, Tagged::Disc { radius: 2.75 });
}

#[test]
fn a_visitor_of_only_u64_works_in_an_untagged_enum() {
    struct OnlyU64;
    impl de::Visitor<'_> for OnlyU64 {
        type Value = u64;
        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("seconds")
        }
        fn visit_u64<E>(self, value: u64) -> Result<u64, E> {
            Ok(value)
        }
    }
    fn seconds<'de, D: de::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(OnlyU64)
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Policy {
        Expiring {
            #[serde(deserialize_with = "seconds")]
            ttl: u64,
        },
    }
    assert!(matches!(from_str(r#"{"ttl":900}"#), Ok(Policy::Expiring { ttl: 900 })));
}

#[test]
fn an_externally_tagged_newtype_holds_a_struct() {
    #[derive(Deserialize, PartialEq, Debug)]
    enum Mark {
        Line(Segment),
        Dot(u8),
    }
    #[derive(Deserialize, PartialEq, Debug)]
    struct Segment {
        ends: [i32; 2],
    }
    let mark: Mark = from_str(r#"{"Line":{"ends":[4,-9]}}"#).unwrap();
    assert_eq!(mark, Mark::Line(Segment { ends: [4, -9] }));
}

#[test]
fn tuple_variants_close_their_brackets() {
    #[derive(Serialize)]
    enum Command {
        Move(i32, i32),
        Halt(),
    }
    let (commands, json) =
        (vec![Command::Move(3, -8), Command::Halt()], r#"[{"Move":[3,-8]},{"Halt":[]}]"#);
    assert_eq!(to_string(&commands).unwrap(), json);
    let pretty: jsonreel::Document = to_string_pretty(&commands).unwrap().parse().unwrap();
    assert_eq!(pretty.to_string(), json);
}
