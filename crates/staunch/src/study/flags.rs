//! Makes flags from the options that `staunch-study` declares for a method.

use std::marker::PhantomData;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use staunch_core::data::Data;
use staunch_study::{Declaration, Error, Method, Question, Request, Spelling};

/// A command that calls a method of a model.
pub trait HasMethod {
    const METHOD: Method;
}

/// The options of the method of the command `C` that were given, each with its value.
pub struct Flags<C> {
    given: Vec<(&'static Declaration, Data)>,
    command: PhantomData<C>,
}

impl<C> Flags<C> {
    /// `question`, with these options.
    pub fn request(&self, question: Question) -> Result<Request, Error> {
        let mut request = Request { spelling: Spelling::FLAGS, ..Request::new(question) };
        for (declaration, value) in &self.given {
            declaration.set(&mut request, value)?;
        }
        Ok(request)
    }
}

fn flag(declaration: &'static Declaration) -> Arg {
    let flag = Arg::new(declaration.name).long(declaration.name.replace('_', "-")).help(declaration.help);
    if declaration.value_name.is_empty() {
        return flag.action(ArgAction::SetTrue);
    }
    flag.action(if declaration.is_list() { ArgAction::Append } else { ArgAction::Set })
        .value_name(declaration.value_name)
        .allow_negative_numbers(true)
        .value_parser(|text: &str| declaration.read(text))
}

impl<C: HasMethod> Args for Flags<C> {
    fn augment_args(command: Command) -> Command {
        command.args(C::METHOD.declarations().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<C: HasMethod> FromArgMatches for Flags<C> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for declaration in C::METHOD.declarations() {
            if declaration.value_name.is_empty() {
                given.push((declaration, Data::Bool(matches.get_flag(declaration.name))));
            } else {
                let values = matches.get_many::<Data>(declaration.name).into_iter().flatten();
                given.extend(values.map(|value| (declaration, value.clone())));
            }
        }
        Ok(Self { given, command: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
