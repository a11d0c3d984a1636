//! The names that a character file declares, and finding them again.

use std::collections::HashMap;

use jointwise::crowd;
use jointwise_assets::plumbing::spellings;

use super::tables::CharacterTables;
use super::values::Amount;
use crate::file::{At, Name};
use crate::problem::{Problem, Result};

/// Names of one kind, numbered as they were added.
pub struct Names {
    /// In the singular, for messages.
    kind: &'static str,
    /// How one is declared, for a file that has none.
    hint: &'static str,
    list: Vec<String>,
    places: HashMap<String, usize>,
}

impl Names {
    pub fn new(kind: &'static str, hint: &'static str) -> Self {
        Self { kind, hint, list: Vec::new(), places: HashMap::new() }
    }

    /// The number of `name`, which is added unless it is known.
    pub fn add(&mut self, name: &str) -> usize {
        *self.places.entry(name.to_owned()).or_insert_with(|| {
            self.list.push(name.to_owned());
            self.list.len() - 1
        })
    }

    /// Adds a name that has to be new.
    pub fn declare(&mut self, name: &Name) -> Result<usize> {
        check_not_empty(name)?;
        if self.get(name).is_some() {
            return Err(
                name.problem(format!("there is already a {} called `{}`", self.kind, **name))
            );
        }
        Ok(self.add(name))
    }

    /// In any Unicode form.
    pub fn get(&self, name: &str) -> Option<usize> {
        let respelled = || spellings(name).iter().find_map(|name| self.places.get(name));
        self.places.get(name).or_else(respelled).copied()
    }

    pub fn find(&self, name: &Name) -> Result<usize> {
        self.get(name).ok_or_else(|| self.unknown(name, &[]))
    }

    /// As it was declared.
    pub fn spelled(&self, name: &Name) -> Result<String> {
        Ok(self.list[self.find(name)?].clone())
    }

    pub fn all(&self) -> &[String] {
        &self.list
    }

    /// The error for `name`, where one of `others` would also have done.
    pub fn unknown(&self, name: &Name, others: &[&str]) -> Problem {
        let problem = name.problem(format!("there is no {} called `{}`", self.kind, **name));
        let known = self.list.iter().map(String::as_str).chain(others.iter().copied());
        problem.help(self.hint).suggest(name, known)
    }
}

pub fn check_not_empty(name: &Name) -> Result<()> {
    if name.trim().is_empty() { Err(name.problem("the name is empty")) } else { Ok(()) }
}

/// What conditions, weights and speeds name. No name is of two kinds.
pub struct Variables {
    pub parameters: Names,
    pub triggers: Names,
    pub curves: Names,
}

impl Variables {
    pub fn new(file: &CharacterTables) -> Result<Self> {
        let mut variables = Self {
            parameters: Names::new(
                "parameter",
                "declare it at the top: `parameters = { speed = 0 }`",
            ),
            triggers: Names::new("trigger", "declare it at the top: `triggers = [\"attack\"]`"),
            curves: Names::new("curve", "give a `[[clip]]` some `curves`"),
        };
        for (name, _) in &file.parameters.0 {
            variables.check_new(name, "parameter")?;
            variables.parameters.declare(name)?;
        }
        for name in &file.triggers {
            variables.check_new(name, "trigger")?;
            variables.triggers.declare(name)?;
        }
        for (name, _) in file.clip.iter().flat_map(|clip| &clip.curves.0) {
            if variables.curves.get(name).is_none() {
                variables.check_new(name, "curve")?;
                variables.curves.declare(name)?;
            }
        }
        Ok(variables)
    }

    /// Refuses a name that a condition could not tell from something else.
    fn check_new(&self, name: &Name, kind: &str) -> Result<()> {
        check_not_empty(name)?;
        let why = if let Some(other) = self.kind_of(name).filter(|&other| other != kind) {
            format!("a {other} has that name")
        } else if ["end", "phase"].contains(&name.as_str()) {
            "that word has a meaning of its own in `when`".into()
        } else if name.contains(['<', '>', '=', '!']) || name.trim() != name.as_str() {
            "`when` cannot hold a name with <, >, = or !, or with a space at an end".into()
        } else {
            return Ok(());
        };
        Err(name.problem(format!("a {kind} cannot be called `{}`: {why}", **name)))
    }

    pub fn kind_of(&self, name: &str) -> Option<&'static str> {
        let kinds = [&self.parameters, &self.triggers, &self.curves];
        kinds.into_iter().find(|names| names.get(name).is_some()).map(|names| names.kind)
    }

    /// The parameter `name`, where one of `others` would also have done.
    pub fn parameter(&self, name: &Name, others: &[&str]) -> Result<String> {
        self.parameters.spelled(name).map_err(|_| match self.kind_of(name) {
            Some(kind) => {
                name.problem(format!("`{}` is a {kind}, but this takes a parameter", **name))
            }
            None => self.parameters.unknown(name, others),
        })
    }

    /// Any number, or a parameter. Default 1.
    pub fn speed(&self, speed: Option<&At<Amount>>) -> Result<crowd::Amount> {
        amount(speed, |number| Ok(*number), |name| self.parameter(name, &[]))
    }

    /// A number from 0 to 1, a parameter or a curve. Default 1.
    pub fn weight(&self, weight: Option<&At<Amount>>) -> Result<crowd::Amount> {
        amount(
            weight,
            |number| number.share("weight"),
            |name| match self.kind_of(name) {
                Some("curve") => self.curves.spelled(name),
                Some(_) => self.parameter(name, &[]),
                None => Err(name
                    .problem(format!("there is no parameter or curve called `{}`", **name))
                    .help(self.parameters.hint)
                    .suggest(name, self.parameters.all().iter().chain(self.curves.all()))),
            },
        )
    }
}

fn amount(
    given: Option<&At<Amount>>,
    check: impl FnOnce(At<f32>) -> Result<f32>,
    find: impl FnOnce(&Name) -> Result<String>,
) -> Result<crowd::Amount> {
    let Some(&At { ref value, span }) = given else { return Ok(crowd::Amount::Fixed(1.0)) };
    match value {
        &Amount::Fixed(value) => check(At { value, span }).map(crowd::Amount::Fixed),
        Amount::Named(name) => {
            let found = find(&At { value: name.clone(), span }).map(crowd::Amount::Named);
            found.map_err(|problem| match name.parse::<f32>() {
                Ok(_) => problem.help("a number takes no quotes"),
                Err(_) => problem,
            })
        }
    }
}
