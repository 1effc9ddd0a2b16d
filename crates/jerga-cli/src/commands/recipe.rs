//! `jerga recipe`

use anyhow::Result;
use clap::Args;
use jerga_train::{Recipe, Setting};

use crate::{Status, output};

/// Print a recipe as TOML, to read or to edit
#[derive(Args)]
pub(crate) struct Print {
    /// A built-in recipe or a recipe file [default: list the built-in ones]
    #[arg(value_name = "NAME|FILE")]
    name: Option<String>,
    /// Changes one key of the recipe, as in training.dropout=0.3
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "name")]
    settings: Vec<Setting>,
}

impl Print {
    pub(crate) fn run(self) -> Result<Status> {
        let text = match self.name {
            None => Recipe::built_in().map(|name| format!("{name}\n")).collect(),
            Some(name) => {
                let mut recipe = Recipe::load(&name)?;
                self.settings.iter().try_for_each(|setting| recipe.set(setting))?;
                recipe.to_toml()
            }
        };
        output::print(&text)?;
        Ok(Status::Done)
    }
}
