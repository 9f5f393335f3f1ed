//! Puts errors and notes in the command line's words: each option is a flag, and each place is a line.

use crate::{
    model::{Error, Field, Phrase, Wording},
    report::stderr::note,
    table::Refusal,
};

/// What the command line calls an input that an error speaks of.
pub fn flag_name(field: Field) -> String {
    match field {
        Field::Rule(name) if !name.contains('.') => rule_flag(name),
        Field::Rule(name) | Field::Include(name) => match name.split_once('.') {
            Some((_, "time_zone")) => "--time-zone".into(),
            Some((_, "starts_at")) => "--day-starts".into(),
            Some((calendar, _)) => flag(calendar),
            None => flag(name),
        },
        Field::Other("what_ifs") => "--what-if".into(),
        other => other.name().into(),
    }
}

pub fn rule_flag(rule: &str) -> String {
    flag(if rule == "min_hold_time" { "min_hold" } else { rule })
}

fn flag(name: &str) -> String {
    format!("--{}", name.replace('_', "-"))
}

pub fn spell(wording: &Wording) -> String {
    let spell_one = |phrase: &Phrase| match phrase {
        Phrase::Text(text) => text.clone(),
        Phrase::Field(field) => flag_name(*field),
        Phrase::Setting(name, values) if values.is_empty() => flag(name),
        Phrase::Setting(name, values) => {
            Vec::from_iter(values.iter().map(|value| format!("{} {value}", flag(name)))).join(" ")
        }
        Phrase::Line(line) => format!("line {line}"),
    };
    wording.phrases().iter().map(spell_one).collect()
}

pub fn print_notes(notes: &[Wording]) {
    notes.iter().for_each(|wording| note(spell(wording)));
}

/// An error with its causes.
pub fn describe(error: &anyhow::Error) -> String {
    let causes = error.chain().map(|cause| match (cause.downcast_ref::<Error>(), cause.downcast_ref::<Refusal>()) {
        (Some(error), _) => error.describe(flag_name),
        (_, Some(refusal)) => spell(&refusal.wording()),
        _ => cause.to_string(),
    });
    Vec::from_iter(causes).join(": ")
}
