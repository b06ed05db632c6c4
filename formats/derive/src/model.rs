//! What a type's definition says, and the checks on it.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DataEnum, DeriveInput, Error, Fields, Ident, LitStr, Result};

/// The number of a variant is stored in one byte.
const MOST_VARIANTS: usize = 256;

pub(crate) struct Model<'a> {
    pub class: String,
    pub sorts_by_ord: bool,
    pub is_enum: bool,
    /// The variants of an enum, or the one shape of a struct.
    pub variants: Vec<Variant<'a>>,
}

pub(crate) struct Variant<'a> {
    pub name: String,
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    pub fields: &'a Fields,
}

impl<'a> Model<'a> {
    pub fn of(input: &'a DeriveInput) -> Result<Self> {
        let name = input.ident.unraw().to_string();
        let mut model =
            Self { class: name.clone(), sorts_by_ord: false, is_enum: false, variants: Vec::new() };
        for attribute in ours(&input.attrs) {
            model.take_options(attribute)?;
        }
        match &input.data {
            Data::Struct(data) => {
                model.variants.push(Variant { name, path: quote!(Self), fields: &data.fields });
            }
            Data::Enum(data) => model.take_variants(&input.ident, data)?,
            Data::Union(_) => {
                return Err(Error::new_spanned(&input.ident, "a union cannot be Writable"));
            }
        }
        for field in model.variants.iter().flat_map(|variant| variant.fields) {
            refuse_options(&field.attrs)?;
            if names(field.ty.to_token_stream(), &input.ident) {
                let message = "a Writable cannot contain itself; store it as a `Serde` value";
                return Err(Error::new_spanned(&field.ty, message));
            }
        }
        Ok(model)
    }

    fn take_options(&mut self, attribute: &Attribute) -> Result<()> {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("class") {
                self.class = option.value()?.parse::<LitStr>()?.value();
            } else if option.path.is_ident("by_ord") {
                self.sorts_by_ord = true;
            } else {
                return Err(option.error("expected `class = \"...\"` or `by_ord`"));
            }
            Ok(())
        })
    }

    fn take_variants(&mut self, name: &Ident, data: &'a DataEnum) -> Result<()> {
        if !(1..=MOST_VARIANTS).contains(&data.variants.len()) {
            return Err(Error::new_spanned(name, "a Writable enum has 1 to 256 variants"));
        }
        self.is_enum = true;
        let mut previous = None;
        for variant in &data.variants {
            refuse_options(&variant.attrs)?;
            // A derived `Ord` goes by these numbers, and the sort bytes by the variants' places.
            let number = match &variant.discriminant {
                Some((_, given)) => literal(given.to_token_stream()),
                None => Some(previous.map_or(0, |previous: i128| previous.saturating_add(1))),
            };
            if !self.sorts_by_ord && (number.is_none() || number <= previous) {
                let message =
                    "discriminants must be rising literals, or else add `#[writable(by_ord)]`";
                return Err(Error::new_spanned(variant, message));
            }
            previous = number;
            let ident = &variant.ident;
            let (name, path) = (ident.unraw().to_string(), quote!(Self::#ident));
            self.variants.push(Variant { name, path, fields: &variant.fields });
        }
        Ok(())
    }
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("writable"))
}

fn refuse_options(attributes: &[Attribute]) -> Result<()> {
    let message =
        "`#[writable]` belongs on the type; a field that sorts in reverse is a `Reverse<T>`";
    ours(attributes).next().map_or(Ok(()), |found| Err(Error::new_spanned(found, message)))
}

fn literal(tokens: TokenStream) -> Option<i128> {
    syn::parse2::<syn::LitInt>(tokens).ok()?.base10_parse().ok()
}

/// Whether a type mentions `Self`, or `name` with no path in front.
fn names(tokens: TokenStream, name: &Ident) -> bool {
    let mut is_in_path = false;
    tokens.into_iter().any(|token| {
        let found = match &token {
            TokenTree::Ident(ident) => ident == "Self" || (ident == name && !is_in_path),
            TokenTree::Group(group) => names(group.stream(), name),
            _ => false,
        };
        is_in_path = matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':');
        found
    })
}
