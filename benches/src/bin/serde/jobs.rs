//! The work of each row, for any library. `benches/sonic` compiles this file too.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;

use serde::{Deserialize, Serialize};

use super::models::*;

/// Each row's name, and the name of its input.
pub const ROWS: [(&str, &str); 8] = [
    ("twitter, all fields", "twitter"),
    ("twitter, few", "twitter"),
    ("citm_catalog, all fields", "citm_catalog"),
    ("citm_catalog, few", "citm_catalog"),
    ("canada, all fields", "canada"),
    ("canada, few", "canada"),
    ("log lines, borrowed", "logs"),
    ("log lines, owned", "logs"),
];

/// A JSON library. It panics on an error, which no input here should cause.
pub trait Library: Default + 'static {
    fn read<T: Deserialize<'static>>(&mut self, text: &'static [u8]) -> T;
    fn write<T: Serialize>(&mut self, value: &T) -> Vec<u8>;
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Action {
    /// Reads the input. A whole file's structs are kept until `Free`; a line's are freed at once.
    Read,
    Free,
    Write,
    /// Answers with a hash of what reading and writing give.
    Check,
}

pub type Job = Box<dyn FnMut(Action) -> u64>;

pub fn job<L: Library>(row: usize, input: &'static [u8]) -> Job {
    let lines = || input.split(|&byte| byte == b'\n').collect();
    match row {
        0 => job_of::<L, Twitter>(vec![input]),
        1 => job_of::<L, FewTwitter>(vec![input]),
        2 => job_of::<L, Catalog>(vec![input]),
        3 => job_of::<L, FewCatalog>(vec![input]),
        4 => job_of::<L, Canada>(vec![input]),
        5 => job_of::<L, FewCanada>(vec![input]),
        6 => job_of::<L, LogLine<&str>>(lines()),
        _ => job_of::<L, LogLine<String>>(lines()),
    }
}

fn job_of<L, T>(texts: Vec<&'static [u8]>) -> Job
where
    L: Library,
    T: Deserialize<'static> + Serialize + Debug + 'static,
{
    let mut library = L::default();
    let values: Vec<T> = texts.iter().map(|text| library.read(text)).collect();
    let mut kept: Option<T> = None;
    Box::new(move |action| {
        let mut hasher = DefaultHasher::new();
        match action {
            Action::Read => {
                for text in &texts {
                    *black_box(&mut kept) = Some(library.read(black_box(text)));
                }
            }
            Action::Free => *black_box(&mut kept) = None,
            Action::Write => values.iter().for_each(|value| drop(black_box(library.write(value)))),
            Action::Check => {
                format!("{values:?}").hash(&mut hasher);
                values.iter().for_each(|value| library.write(value).hash(&mut hasher));
            }
        }
        hasher.finish()
    })
}
