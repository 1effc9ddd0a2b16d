//! Enums whose values a user names.

/// A closed set of values, each with a name.
pub trait Choice: Copy + Default + PartialEq + Send + Sync + 'static {
    /// Every value, with its name and what it means.
    const ALL: &'static [(Self, &'static str, &'static str)];

    /// The value's name.
    fn name(self) -> &'static str {
        Self::ALL.iter().find(|choice| choice.0 == self).map_or("", |choice| choice.1)
    }
}

macro_rules! choice {
    (#[doc = $doc:literal] pub enum $name:ident { $(#[doc = $help:literal] $(#[$default:ident])? $variant:ident = $word:literal,)+ }) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = $help] $(#[$default])? $variant,)+
        }

        impl $crate::Choice for $name {
            const ALL: &'static [(Self, &'static str, &'static str)] = &[$((Self::$variant, $word, $help),)+];
        }
    };
}
