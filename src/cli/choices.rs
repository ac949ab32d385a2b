//! Arguments that name one of a list.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use simulator::Vendor;

use crate::settings::desk_kinds::{KINDS, Kind};

pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = T>,
    name_of: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<T> = choices.into_iter().collect();
    let names: Vec<_> = choices.iter().copied().map(name_of).collect();
    PossibleValuesParser::new(names).try_map(move |typed| {
        choices.iter().copied().find(|one| name_of(*one).eq_ignore_ascii_case(&typed)).ok_or("no such choice")
    })
}

pub fn desk_kind() -> impl TypedValueParser<Value = &'static Kind> {
    one_of(&KINDS, |kind| kind.vendor.name)
}

pub fn sample_vendor() -> impl TypedValueParser<Value = Vendor> {
    one_of(Vendor::ALL, Vendor::name)
}
